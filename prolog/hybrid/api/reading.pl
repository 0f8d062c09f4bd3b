:- module(hybrid_api_reading,
          [parse/4, meanings/3, sentences/3, mended/3, guess/4, class_rule/3, following/4]).
:- encoding(utf8).

/** <module> What hybrid.logic.reading and its neighbours ask about typed English

Words are the known words of grammar/known.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../../../grammar/tokens').
:- use_module('../notation/language').
:- use_module('../facts/ontology', [program_term/2]).
:- autoload(library(occurs), [sub_term/2]).
:- autoload(library(terms), [mapsubterms/3]).
:- autoload('../../../grammar/english', [sentence//1]).
:- autoload('../../../grammar/guessing', [guessed/4]).
:- autoload('../../../grammar/known', [compounded/3]).
:- autoload('../../../grammar/offers', [offered_words/5]).
:- autoload('../../../grammar/reading', [ended/2]).
:- autoload('../notation/refusals', [refusal_report/6, meant/4]).
:- autoload('../rules/scopes', [defined_names/2, nesting/3]).
:- autoload('../rules/validation', [normal_statement/2]).

%!  parse(+Text, +Source, +Words, -Reply) is det.
%
%   Reply has the program's `term`. Or it has an `error`, and the `places` of the names in
%   the sentence at fault.

parse(Text, Source, Words, Reply) :-
    catch(( typed_tokens(Text, Words, Tokens),
            read_sentences(Tokens, Words, Program, _),
            program_term(Program, Term),
            Reply = _{term:Term}
          ),
          problem(Span, Problem),
          refused(Source, Text, Words, Span, Problem, Reply)).

refused(Source, Text, Words, Span, Problem, _{error:Report, places:Places}) :-
    refusal_report(Source, Text, Words, Span, Problem, Report),
    % Where a description fits nothing, the slip can as well be in the earlier phrase.
    (   Problem = in(Typed, no_antecedent(_)), ended(Typed, Ended), sentence(_, Ended, [])
    ->  name_places(Ended, Places)
    ;   Places = []
    ).

%!  meanings(+Text, +Words, -Reply) is det.
%
%   Reply has the `terms` that could replace the sentence of Text that is refused, and the
%   statements of the `others`. It is `null` where no other wording would help.

meanings(Text, Words, Reply) :-
    catch(( typed_tokens(Text, Words, Read), read_sentences(Read, Words, _, _) ),
          problem(_, Problem), true),
    (   nonvar(Problem),
        meant(Problem, Words, Meanings, Near)
    ->  maplist(program_term, Meanings, Terms),
        typed_tokens(Text, Words, Tokens),
        tokens_sentences(Tokens, Sentences),
        readable(Sentences, Words, Statements),
        program_term(Statements, Others),
        Reply = _{terms:Terms, others:Others, near:Near}
    ;   Reply = null
    ).

readable(Sentences, Words, Statements) :-
    findall(Statement,
            ( member(Sentence, Sentences),
              catch(read_sentences(Sentence, Words, Own, _), problem(_, _), fail),
              member(Statement, Own)
            ),
            Statements).

typed_tokens(Text, Words, Tokens) :-
    text_tokens(Text, Typed),
    ( Words == [] -> Tokens = Typed ; compounded(Typed, Words, Tokens) ).

name_places(Tokens, Places) :-
    findall([Shown, From, To],
            ( member(t(_, name(_, Name), From-To, _), Tokens),
              atom(Name),
              atom_string(Name, Shown)
            ),
            Places).

%!  sentences(+Text, +Words, -Rows) is det.
%
%   Each of Rows is [From, To, Term, Places], for a sentence of the readable Text.

sentences(Text, Words, Rows) :-
    typed_tokens(Text, Words, Tokens),
    read_sentences(Tokens, Words, _, Reads),
    findall([From, To, Term, Places],
            ( member(read(Statements, Own), Reads),
              Statements \== [closing],
              Own = [t(_, _, From-_, _)|_],
              last(Own, t(_, _, _-To, _)),
              program_term(Statements, Term),
              name_places(Own, Places)
            ),
            Rows).

%!  mended(+Program, +Changes, -Term) is det.
%
%   Term is Program after each change(Kind, Old, New) and drop(Kind, Old) of a name. A
%   relation that is dropped leaves its objects close to each other.

mended(Program, Changes, Term) :-
    maplist(mended_statement(Changes), Program, Mended),
    catch(maplist(normal_statement, Mended, Normal), problem(_, _),
          throw(hybrid_error("Nothing is left of this rule."))),
    program_term(Normal, Term).

mended_statement(Changes, Statement, Mended) :-
    (   Statement = rule(Heads, Body0)
    ->  mended_body(Changes, Body0, Body),
        (   Body = [_, _|_]
        ->  true
        ;   Body0 = [_]
        ->  true
        ;   throw(hybrid_error("No condition is left."))
        ),
        Kept = rule(Heads, Body)
    ;   Statement = ignore(What, [Class|_]), memberchk(drop(class, Class), Changes)
    ->  Kept = ignore(What, all)
    ;   Kept = Statement
    ),
    mapsubterms(changed(Changes), Kept, Mended).

changed(Changes, Old, New) :-
    atom(Old),
    memberchk(change(_, Old, New), Changes).

mended_body(Changes, Body0, Body) :-
    convlist(mended_literal(Changes), Body0, Body).

mended_literal(Changes, Literal, Mended) :-
    (   nesting(Literal, Form, Inners0)
    ->  maplist(mended_inner(Changes), Inners0, Inners),
        \+ memberchk([]-[], Inners),
        once(nesting(Mended, Form, Inners))
    ;   member(drop(_, Name), Changes),
        sub_term(Own, Literal),
        Own == Name,
        Literal \= type(_, _)
    ->  Literal = relation(X, Y, _),
        \+ memberchk(drop(relation, close_to), Changes),
        X \== Y,
        Mended = relation(X, Y, close_to)
    ;   Mended = Literal
    ).

mended_inner(Changes, Counted-Body0, Counted-Body) :-
    mended_body(Changes, Body0, Body).

%!  guess(+Typed:list(atom), +Types, +Classes, -Term) is det.
%
%   Term is the simplest statement with the names among the words Typed.

guess(Typed, Types, Classes, Term) :-
    guessed(Typed, Types, Classes, Guessed),
    normal_statement(Guessed, Statement),
    program_term([Statement], Term).

%!  class_rule(+Program, +Class, -Term) is det.
%
%   Term gives Class to the scenes in which the body of Program's one concept rule holds.

class_rule([rule([Head:P|_], Body)], Class, Term) :-
    term_variables(Head, Parts),
    foldl(part, Parts, Whole, Body),
    normal_statement(rule([type(_, Class):P], Whole), Rule),
    program_term([Rule], Term).

part(X) --> [object(X)].

%!  following(+Prefix, +Names, +Words, -Offers:list(string)) is det.
%
%   Offers may follow the text Prefix. Names lists the scenes' names, as in names.pl.

following(Prefix, Given, Words, Offers) :-
    (   catch(text_tokens(Prefix, Tokens), problem(_, _), fail)
    ->  tokens_sentences(Tokens, Sentences),
        (   append(Finished, [Open], Sentences), \+ last(Open, t(w('.'), _, _, _))
        ->  true
        ;   Finished-Open = Sentences-[]
        ),
        maplist(known_in(Words), Finished, Merged),
        readable(Merged, Words, Earlier),
        defined_names(Earlier, Defined),
        ( Given == [] -> Names = [] ; append(Given, Defined, Names) ),
        offered_words(Open, Earlier, Names, Words, Atoms),
        maplist(atom_string, Atoms, Offers)
    ;   Offers = []
    ).

known_in(Words, Tokens, Merged) :-
    compounded(Tokens, Words, Merged).
