:- module(hybrid,
          [ learn/1, learn/2,
            say/1, say/2, say/3,
            parse/2,
            lpad/1,
            equivalent/2,
            classify/4,
            why/2,
            scene/1,
            load_problem/1, load_problem/2,
            clauses/1, clauses/2
          ]).
:- encoding(utf8).

/** <module> Learn rules from facts, say them in English, and run them

Give facts or clauses for object/1, type/2, property/3 and relation/3, and a
label/2 for each scene to learn from. Rules are lists of LPAD clauses; wherever
they go in, one clause or English text serves too.

==
?- learn(Rules), say(Rules).
?- parse("If an object contains a short car then the object is of type east.", Rules),
   classify(Rules, Scene, Class, Probability).
==
*/

:- use_module(library(apply)).
:- use_module(library(error)).
:- autoload(library(listing), [portray_clause/1]).
:- use_module(library(lists)).
:- use_module(hybrid/notation/conditions, [rule_conditions/4]).
:- use_module(hybrid/facts/database).
:- use_module(hybrid/rules/inference).
:- use_module(hybrid/notation/language, except([equivalent/2])).
:- use_module(hybrid/learning/learning, [learn_program/3]).
:- use_module(hybrid/facts/ontology).
:- autoload('hybrid/facts/problems', [problem_examples/5, problem_clauses/4]).
:- autoload('hybrid/facts/problems/translation', [with_types/3]).
:- use_module(hybrid/rules/scopes, [defined_names/2]).

%!  learn(-Rules:list) is det.
%!  learn(-Rules:list, +Options:list) is det.
%
%   Rules give the scenes the classes that label/2 does. Options are those of
%   learn_program/3, with background(Rules) in any form.

learn(Rules) :-
    learn(Rules, []).

learn(Rules, Options0) :-
    must_be(list, Options0),
    reading(findall(Scene-Label, (user:label(Id, Label), database_scene(Id, Scene, _)), Examples)),
    (   Examples == []
    ->  throw(hybrid_error("There is nothing to learn from: label/2 gives no scene a class."))
    ;   select(background(Given), Options0, background(Background), Options)
    ->  program(Given, Background)
    ;   Options = Options0
    ),
    learn_program(Examples, Learned, Options),
    (   dictionary(dictionary(_, Words))
    ->  with_types(Words, Learned, Program)
    ;   Program = Learned
    ),
    program_clauses(Program, Rules).

%!  load_problem(+Source) is det.
%!  load_problem(+Source, +Options:list) is det.
%
%   The examples of Source become labelled scenes, in place of the last problem's. Source
%   is a Popper folder, an Aleph `.b` file, or a program for Aleph's or cplint's pack. None
%   of its code is run, unless the option run_rules(true) asks for its background rules.
%   The option fold(Name) takes one of cplint's folds. What is left out is printed, or
%   given by the option notes(-Notes).

:- dynamic dictionary/1.

load_problem(Source) :-
    load_problem(Source, []).

load_problem(Source, Options) :-
    must_be(list, Options),
    atom_string(Path, Source),
    problem_examples(Path, Options, Examples, Dictionary, Notes),
    assert_examples(Examples),
    retractall(dictionary(_)),
    assertz(dictionary(Dictionary)),
    (   memberchk(notes(Notes), Options)
    ->  true
    ;   forall(member(Note, Notes), format(user_error, "Note: ~w~n", [Note]))
    ).

%!  clauses(+Rules) is det.
%!  clauses(+Rules, -Clauses:list) is det.
%
%   Clauses say Rules in the loaded problem's own predicates; clauses/1 prints them.

clauses(Rules) :-
    clauses(Rules, Clauses),
    maplist(portray_clause, Clauses).

clauses(Rules, Clauses) :-
    program(Rules, Program),
    (   dictionary(Dictionary)
    ->  problem_clauses(Dictionary, Program, _, Clauses)
    ;   throw(hybrid_error("No problem is loaded. Use load_problem/1, or lpad/1 for LPAD."))
    ).

%!  say(+Rules) is det.
%!  say(+Rules, -Text:string) is det.
%!  say(+Rules, +Style, -Text:string) is det.
%
%   Text says Rules in English; say/1 prints it. Style is `plain`, `paper`, `explicit` or `brief`.

say(Rules) :-
    say(Rules, Text),
    writeln(Text).

say(Rules, Text) :-
    say(Rules, plain, Text).

say(Rules, Style, Text) :-
    program(Rules, Program),
    program_text(Program, Style, Text).

%!  parse(+Text, -Rules:list) is det.
%
%   Rules are the clauses that the English Text says.

parse(Text, Rules) :-
    text_to_string(Text, String),
    text_program(String, Program),
    program_clauses(Program, Rules).

%!  lpad(+Rules) is det.
%
%   Print Rules as LPAD clauses.

lpad(Rules) :-
    program(Rules, Program),
    program_lpad(Program, Text),
    writeln(Text).

%!  equivalent(+Rules1, +Rules2) is semidet.
%
%   The two differ at most in variable names, the order of literals and redundant literals.

equivalent(Rules1, Rules2) :-
    program(Rules1, Program1),
    program(Rules2, Program2),
    hybrid_language:equivalent(Program1, Program2).

%!  classify(+Rules, ?Scene, ?Class, -Probability:float) is nondet.
%
%   Rules give Scene the class Class. Semidet where Scene is given.

classify(Rules, Id, Class, Probability) :-
    runnable(Rules, Program),
    reading(findall(Id-Scene, (( ground(Id) -> true ; scene(Id) ), database_scene(Id, Scene, _)),
                    Scenes)),
    member(Id-Scene, Scenes),
    decide(Program, Scene, Decided, Probability),
    Class = Decided.

%!  why(+Rules, +Scene) is det.
%
%   Print Scene's class and, for each rule, the objects that make it hold or the
%   conditions that Scene lacks.

why(Rules, Id) :-
    runnable(Rules, Program),
    reading(database_scene(Id, Plain, Objects)),
    decide(Program, Plain, Class, Probability),
    format("~q is of type ~q, with a probability of ~4g.~n", [Id, Class, Probability]),
    with_concepts(Program, Plain, Scene),
    defined_names(Program, Defined),
    forall(( member(Rule, Program), class_rule(Rule) ), why_rule(Rule, Defined, Scene, Objects)).

why_rule(Rule, Defined, Scene, Objects) :-
    program_text([Rule], plain, Text),
    (   rule_match(Rule, Scene, Binding)
    ->  findall(Object, (member(I, Binding), integer(I), nth0(I, Objects, Object)), Involved),
        format("Holds: ~w~n", [Text]),
        forall(Involved = [_|_], format("  Objects: ~q~n", [Involved]))
    ;   unmet_literals(Rule, Scene, Unmet, _),
        rule_conditions(Rule, plain, Defined, Conditions),
        format("Fails: ~w~n", [Text]),
        forall(( member(condition(_, Lacked, Positions, _, _), Conditions),
                 intersection(Positions, Unmet, [_|_])
               ),
               format("  Lacks: ~w~n", [Lacked]))
    ).

runnable(Rules, Program) :-
    program(Rules, Program),
    (   member(rule(Heads, Body), Program),
        concept_rule(rule(Heads, Body)),
        member(_:Probability, Heads),
        Probability < 1
    ->  throw(hybrid_error("A concept with a probability under 1 needs ProbLog: \c
                            use `hybrid check`, or `hybrid export`."))
    ;   true
    ).

program(Rules, Program) :-
    (   var(Rules)
    ->  instantiation_error(Rules)
    ;   is_list(Rules)
    ->  clauses_program(Rules, Program)
    ;   atomic(Rules)
    ->  atom_string(Rules, Text),
        text_program(Text, Program)
    ;   clauses_program([Rules], Program)
    ).
