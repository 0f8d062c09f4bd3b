:- module(hybrid_api_language,
          [ say/4, phrases/4, conditions/4, read_lpad/2, write_lpad/2, outline/3, statements/2,
            join/3, same_meaning/3, locate/7, names/3, rename/3, derived_names/1, name_english/3,
            measured/1
          ]).
:- encoding(utf8).

/** <module> What hybrid.logic.rules and its neighbours ask of the language */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../../../grammar/seconds', [duration//1, timed_state/3]).
:- use_module('../../../grammar/lexicon').
:- use_module('../../../grammar/nouns').
:- use_module('../../../grammar/qualities').
:- use_module('../notation/language').
:- use_module('../facts/ontology',
              [program_term/2, concept_rule/1, class_rule/1, derived_measure/1]).
:- use_module('../rules/scopes', [defined_names/2]).
:- use_module('../rules/validation', [check_program/1]).
:- autoload('../notation/conditions', [rule_conditions/4, plan_spans/2]).
:- autoload('../notation/messages', [located_report/5, problem_text/2]).
:- autoload('../rules/names', [program_names/2, renamed_program/3]).

%!  say(+Program, +Background, +Style, -Sentences:list(string)) is det.

say(Program, Background, Style, Lines) :-
    program_sentences(Program, Background, Style, Sentences),
    maplist(arg(1), Sentences, Lines).

%!  phrases(+Program, +Background, +Style, -Spans) is det.

phrases(Program, Background, Style, Reply) :-
    program_sentences(Program, Background, Style, Sentences),
    findall([From, To, Rule, Variable],
            ( nth0(Rule, Sentences, sentence(_, Plan)),
              plan_spans(Plan, Spans),
              member(span(From, To, Variable), Spans)
            ),
            Reply).

%!  conditions(+Program, +Background, +Style, -Conditions) is det.

conditions(Program, Background, Style, Reply) :-
    style_voice(Style, _, _),
    append(Background, Program, All),
    defined_names(All, Defined),
    findall(Rows,
            ( member(Rule, Program),
              Rule = rule(_, _),
              rule_conditions(Rule, Style, Defined, Conditions),
              findall(Row, (member(Condition, Conditions), Condition =.. [_|Row]), Rows)
            ),
            Reply).

%!  read_lpad(+Clauses, -Reply) is det.
%
%   Reply has the program's `term`, or the `reason` why the `clause` is refused.

read_lpad(Clauses, Reply) :-
    catch(( read_clauses(Clauses, Program), program_term(Program, Term), Reply = _{term:Term} ),
          problem(clause(Index), Problem),
          ( problem_text(Problem, Reason), Reply = _{clause:Index, reason:Reason} )).

%!  write_lpad(+Program, -Text) is det.

write_lpad(Program, Text) :-
    program_lpad(Program, Text).

%!  outline(+Program, +Background, -Reply) is det.
%
%   Reply has each rule's term and heads, the Otherwise class and all the concept rules.

outline(Program, Background, _{rules:Rules, otherwise:Default, concepts:Concepts}) :-
    findall(_{term:Term, concept:Concept, heads:Rows},
            ( member(Rule, Program),
              Rule = rule(Heads, _),
              program_term([Rule], Term),
              ( class_rule(Rule) -> Concept = false ; Concept = true ),
              maplist(head_row, Heads, Rows)
            ),
            Rules),
    ( memberchk(otherwise(Class), Program) -> atom_string(Class, Default) ; Default = null ),
    append(Background, Program, All),
    include(concept_rule, All, Definitions),
    program_term(Definitions, Concepts).

head_row(Head:Probability, [Kind, Shown, Float]) :-
    functor(Head, Kind, Arity),
    arg(Arity, Head, Name),
    atom_string(Name, Shown),
    Float is float(Probability).

%!  statements(+Program, -Reply) is det.
%
%   Reply has the classes that are `closed`, and what is `ignored`, as [Kind, Name, Classes].

statements(Program, _{closed:Closed, ignored:Ignored}) :-
    findall(Name, (member(only(Class), Program), atom_string(Class, Name)), Closed),
    findall([Kind, Name, Names],
            ( member(ignore(What, Classes), Program),
              What =.. [Kind|Arguments],
              ( Arguments = [Atom] -> atom_string(Atom, Name) ; Name = null ),
              ( Classes == all -> Names = [] ; maplist(atom_string, Classes, Names) )
            ),
            Ignored).

%!  join(+First, +Second, -Term) is det.
%
%   Term has the rules of both, and Second's Otherwise class if it has one.

join(First, Second, Term) :-
    append(First, Second, Both),
    partition(is_default, Both, Defaults, Others),
    partition(is_rule, Others, Rules, Repeated),
    list_to_set(Repeated, Statements),
    append(Rules, Statements, Kept),
    ( last(Defaults, Default) -> append(Kept, [Default], Program) ; Program = Kept ),
    checked_term(Program, Term).

checked_term(Program, Term) :-
    catch(check_program(Program), problem(_, Problem),
          ( problem_text(Problem, Text), throw(hybrid_error(Text)) )),
    program_term(Program, Term).

is_default(otherwise(_)).

is_rule(rule(_, _)).

%!  same_meaning(+Program1, +Program2, -Answer:boolean) is det.

same_meaning(Program1, Program2, Answer) :-
    ( equivalent(Program1, Program2) -> Answer = true ; Answer = false ).

%!  locate(+Source, +Text, +From, +To, +Message, +Advice, -Report) is det.

locate(Source, Text, From, To, Message0, Advice0, Report) :-
    maplist(atom_string, [Message0, Advice0], [Message, Advice]),
    located_report(Source, Text, From-To, Message-Advice, Report).

%!  names(+Program, +Background, -Reply) is det.
%
%   Reply lists the names `used`, with the nouns for which each could have been typed,
%   and those that concept rules have `defined`.

names(Program, Background, _{used:Used, defined:Defined}) :-
    program_names(Program, Names),
    maplist(name_row, Names, Used),
    append(Background, Program, All),
    defined_names(All, Own),
    maplist(name_row, Own, Defined).

name_row(Name, [Kind, Attribute, Word, Forms]) :-
    (   Name =.. [Kind, Of, Atom]
    ->  atom_string(Of, Attribute)
    ;   Name =.. [Kind, Atom],
        Attribute = ""
    ),
    downcase_atom(Atom, Lower),
    singular(Lower, One),
    plural(Lower, Many),
    % "Movies" is read as the type movy, and only the scenes can tell that it is movie.
    findall(Form, (member(End, [s, es]), atom_concat(Form, End, Many)), Stems),
    maplist(atom_string, [Atom, One, Many|Stems], [Word|Forms]).

%!  rename(+Program, +Changes, -Term) is det.

rename(Program, Changes, Term) :-
    findall(Old-New, member([Old, New], Changes), Pairs),
    renamed_program(Program, Pairs, Renamed),
    checked_term(Renamed, Term).

%!  derived_names(-Reply) is det.
%
%   Reply lists the `relations`, `positions` and `measures` that boxes give.

derived_names(_{relations:[contain|Relations], positions:Positions, measures:Measures}) :-
    findall(Name, derived_measure(Name), Measures),
    findall(Name, (place_words(Name, usual, _) ; relation_words(Name, usual, _)), Relations),
    findall(Where, position_words(Where, usual, _), Positions).

%!  measured(-Rows) is det.
%
%   Each of Rows is [Attribute, Value], for a word that any image can be given.

measured(Rows) :-
    findall([Attribute, Value],
            ( quality_word(Value, Attribute) ; Attribute = shade, member(Value, [pale, dark]) ),
            Rows).

%!  name_english(+Kind, +Name, -Text:string) is det.
%
%   Text is the English for a `state` or a `relation`, or else its name.

name_english(Kind, Name, Text) :-
    (   (   Kind == state
        ->  state_english(Name, Words)
        ;   place_words(Name, usual, Words)
        ;   relation_words(Name, usual, Words)
        ;   Name-Words = contain-[contains]
        )
    ->  atomic_list_concat(Words, ' ', English)
    ;   English = Name
    ),
    atom_string(English, Text).

state_english(State, Words) :-
    (   timed_state(State, Bare, Limit)
    ->  once(phrase(duration(Limit), Tokens)),
        findall(Word, member(t(w(Word), _, _, _), Tokens), Lasting)
    ;   Bare-Lasting = State-[]
    ),
    state_words(Bare, _, Verb),
    append(Verb, Lasting, Words).
