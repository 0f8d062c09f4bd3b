:- module(hybrid_conditions, [rule_conditions/4, plan_spans/2]).
:- encoding(utf8).

/** <module> The pieces of a rule and of its sentence, for explanations and editors

A variable is named by its position in term_variables/2 of its rule, from 0.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../../../grammar/english', [clauses//1]).
:- use_module('../../../grammar/planning', [literal_plan/6, statement_plan/4]).
:- use_module('../../../grammar/referring', [plan_labels/2, plan_phrases/2, referent/2]).
:- use_module('../../../grammar/spelling', [tokens_text/5]).
:- use_module('../../../grammar/tokens', [phrase_span/3]).
:- use_module(language, [style_voice/3]).
:- use_module('../rules/scopes').

%!  rule_conditions(+Rule, +Style, +Defined, -Conditions) is det.
%
%   Each of Conditions is condition(Kind, Text, Positions, Variables, Key). Positions are
%   those of its literals in the body, from 0, and Variables those that it shares with
%   the rest of the rule. Conditions that differ only in their variables have one Key.

rule_conditions(Rule, Given, Defined, Conditions) :-
    style_voice(Given, Style, Voice),
    rule_core(Rule, Core),
    rule_items(Rule, Separate),
    ( Style == plain -> maplist(typed_item(Separate), Separate, Items) ; Items = Separate ),
    list_to_set(Items, Distinct),
    once(statement_plan(Rule, Style, program(Defined, image), Plan)),
    plan_labels(Plan, Labels),
    findall(condition(Kind, Text, Positions, Variables, Key),
            ( member(Item, Distinct),
              Item \== none,
              findall(Position, nth0(Position, Items, Item), Positions),
              once(kind(Item, Kind)),
              literal_plan(Core, Item, Style, Defined, Labels, Clauses),
              once(phrase(clauses(Clauses), Tokens)),
              tokens_text(Tokens, Voice, 0, _, Text),
              free_variables(Item, Shared),
              arg(1, Core, Scene),
              delete(Shared, Scene, Free),
              maplist(arg(1), Free, Variables),
              key(Item, Key)
            ),
            Conditions).

%   To say that there is a wheel is also to say that there is an object.
typed_item(Items, Item, Typed) :-
    ( Item = object(X), memberchk(type(X, Type), Items) -> Typed = type(X, Type) ; Typed = Item ).

kind(object(_), object).
kind(type(_, _), type).
kind(property(_, _, _), property).
kind(relation(_, _, chain(_, _)), chain).
kind(relation(_, _, _), relation).
kind(_ \= _, inequality).
kind(_ < _, order).
kind(within(_, _, _), order).
kind(not(_), negation).
kind(count(_, _, _, _), count).
kind(in_line(_, _, _), count).
kind(more(_, _, _, _), count).
kind(quality(_, _, _), quality).
kind(measure(_, _, _, _), measure).
kind(measure(_, _, _, _, _), measure).
kind(or(_), alternatives).

key(Item, Key) :-
    anonymous(Item, Pattern, [], _),
    format(string(Key), "~k", [Pattern]).

anonymous(Term, Pattern, Seen0, Seen) :-
    (   atomic(Term)
    ->  Pattern = Term,
        Seen = Seen0
    ;   ( Term = v(_) ; Term = t(_) )
    ->  ( memberchk(Term-Pattern, Seen0) -> Seen = Seen0 ; Seen = [Term-Pattern|Seen0] )
    ;   Term =.. [Functor|Arguments],
        foldl(anonymous, Arguments, Patterns, Seen0, Seen),
        Pattern =.. [Functor|Patterns]
    ).

%!  plan_spans(+Plan, -Spans) is det.
%
%   Spans holds span(From, To, Variable) for each noun phrase of a Plan that has been said.

plan_spans(Plan, Spans) :-
    plan_phrases(Plan, NPs),
    convlist(span, NPs, Spans).

span(NP, span(From, To, N)) :-
    NP = np(ref(Referent, Tokens, After), _),
    nonvar(Referent),
    referent(NP, X),
    nonvar(X),
    X = v(N),
    phrase_span(Tokens, After, From-To).
