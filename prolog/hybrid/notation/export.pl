:- module(hybrid_export, [export_rules/3, export_scene/5, export_frame/3]).
:- encoding(utf8).

/** <module> Rules and scenes as ProbLog and cplint programs

Both systems apply a probability once for each way that a body holds, so a body
becomes a certain helper, and the probability goes on a clause that only calls it.
Negations and counts get helpers too, called once their variables are bound.
A Dialect is `problog` or `cplint`, and the result is a list of lines.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(terms), [mapsubterms/3]).
:- use_module(lpad_text).
:- use_module('../facts/measures').
:- use_module('../facts/ontology').
:- use_module('../rules/scopes').

%!  export_frame(+Dialect, +Lines, -Text:string) is det.
%
%   Text is a whole file around Lines.

export_frame(Dialect, Lines, Text) :-
    Guide = [ "% Ask for class(Scene, Class). A scene is given by these facts:",
              "%   scene(Scene, Parts), part(Scene, Part) (probabilistic if in doubt),",
              "%   type(Part, Type), property(Part, Value, Attribute), relation(Part, Part, Name),",
              "%   quality(Scene, Value, Attribute), measure(PartOrScene, Name, Number),",
              "%   distance(Part, Part, Number).",
              "" ],
    (   Dialect == cplint
    ->  append([ [":- encoding(utf8).", ":- use_module(library(pita)).", ":- pita.", ""], Guide,
                 [":- style_check(-discontiguous).", ":- begin_lpad."], Lines, [":- end_lpad."]
               ], All)
    ;   append(Guide, Lines, All)
    ),
    atomic_list_concat(All, '\n', Atom),
    string_concat(Atom, "\n", Text).

%!  export_rules(+Program, +Dialect, -Lines) is det.
%
%   The body of Program's rule at position N, from 0, is rule_N.

export_rules(Program, Dialect, Lines) :-
    defined_names(Program, Defined),
    ( memberchk(otherwise(Default), Program) -> true ; Default = other ),
    findall(Clause, program_clause(Program, Defined, Default, Clause), Clauses),
    maplist(clause_text(Dialect), Clauses, Own),
    findall(Line, fixed(Line), Fixed),
    findall(Line, statement_line(Program, Line), Statements),
    append([Own, Statements, Fixed], Lines).

%   These speak of a model. They stand as facts that can be asked for, and change no score.
statement_line(Program, Line) :-
    member(Statement, Program),
    ( Statement = only(_) ; Statement = ignore(_, _) ),
    statement_lpad(Statement, Line).

program_clause(Program, Defined, _, Clause) :-
    nth0(Position, Program, Rule),
    Rule = rule(_, _),
    rule_core(Rule, Core),
    format(atom(Name), "rule_~d", [Position]),
    phrase(rule_clauses(Core, Name, Defined), Clauses),
    member(Clause, Clauses).
program_clause(_, Defined, _, [Head]-[Given]) :-
    member(Name, Defined),
    (   Name = type(Type)
    ->  Given = type(v(0), Type)
    ;   Name = relation(Relation),
        Given = relation(v(0), v(1), Relation)
    ),
    goal(Defined, Given, Head).
program_clause(_, _, Default, [class(scene(), Default)]-[scene(scene(), any()), \+ ruled(scene())]).

fixed("class(S, C) :- stands(S, C).").
fixed("stands(S, C) :- supported(S, C), \\+ vetoed(S, C).").
fixed("ruled(S) :- stands(S, _).").
fixed("at_least(0, _, _).").
fixed("at_least(N, Count, [X|Xs]) :- N > 0, counted(Count, X), \c
       M is N - 1, at_least(M, Count, Xs).").
fixed("at_least(N, Count, [_|Xs]) :- N > 0, at_least(N, Count, Xs).").
fixed("exceeds(Many, Few, Xs) :- up_to(Xs, N), at_least(N, Many, Xs), \\+ at_least(N, Few, Xs).").
fixed("up_to([_|_], 1).").
fixed("up_to([_|Xs], N) :- up_to(Xs, M), N is M + 1.").
fixed("% A predicate with no clause would be an error.").
fixed(Line) :-
    member(Head, [ "supported(_, _)", "vetoed(_, _)", "counted(_, _)", "scene(_, _)", "part(_, _)",
                   "type(_, _)", "property(_, _, _)", "relation(_, _, _)", "quality(_, _, _)",
                   "measure(_, _, _)", "distance(_, _, _)" ]),
    string_concat(Head, " :- 0 > 1.", Line).

%   A clause is Heads-Goals, in which scene(), parts() and any() are variables too.
rule_clauses(core(Scene, Heads, Numbered), Name, Defined) -->
    { mapsubterms(as_scene(Scene), Numbered, Scope) },
    (   { Scene == none }
    ->  { findall(X, (member(Head:_, Heads), literal_variables(Head, Xs), member(X, Xs)), All),
          list_to_set(All, Arguments),
          Helper =.. [Name|Arguments],
          findall(Goal:P, (member(Head:P, Heads), goal(Defined, Head, Goal)), Choices)
        },
        [Choices-[Helper]]
    ;   { Helper =.. [Name, scene()],
          % Our Otherwise multiplies the classes' chances, so heads are independent here.
          findall([Goal:Sum]-[Helper],
                  ( bagof(P, member(Head:P, Heads), Ps), sum_list(Ps, Sum), verdict(Head, Goal) ),
                  Clauses)
        },
        each(Clauses)
    ),
    helper(Helper, Name, Scope, [], Defined).

as_scene(v(N), v(N), scene()).

verdict(Head, supported(scene(), Class)) :- giving_head(Head, Class).
verdict(ends(_, Class), ended(scene(), Class)).
verdict(veto(_, Class), vetoed(scene(), Class)).

each(Items, List, Rest) :-
    append(Items, Rest, List).

helper(Head, Name, scope(Locals, Literals), Bound, Defined) -->
    [[Head]-[scene(scene(), parts())|Goals]],
    { partition(is_test, Literals, Tests, Lookups),
      exclude(is_time, Locals, Parts),
      joined(Parts, Bound, Lookups, Ordered),
      maplist(goal(Defined), Ordered, First),
      append(Locals, Bound, Visible)
    },
    tests(Tests, 1, Name, Visible, Defined, Last),
    { append(First, Last, Goals) }.

is_test(Literal) :-
    ( functor(Literal, Name, _), memberchk(Name, [\=, <, within, measure]) ; is_nested(Literal) ),
    !.

is_time(t(_)).

%   Each part is narrowed down as soon as it is chosen.
joined([], _, Lookups, Lookups).
joined([X|Xs], Bound, Lookups, Goals) :-
    partition(within([X|Bound]), Lookups, Ready, Waiting),
    append([part(scene(), X)|Ready], Rest, Goals),
    joined(Xs, [X|Bound], Waiting, Rest).

within(Bound, Literal) :-
    literal_variables(Literal, Variables),
    forall(member(v(N), Variables), memberchk(v(N), Bound)).

goal(Defined, Literal, Goal) :-
    (   Literal = type(X, Type), memberchk(type(Type), Defined)
    ->  Goal = is_a(X, Type)
    ;   Literal = relation(X, Y, Name), memberchk(relation(Name), Defined)
    ->  Goal = related(X, Y, Name)
    ;   Goal = Literal
    ).

tests([], _, _, _, _, []) --> [].
tests([Test|Tests], Index, Parent, Bound, Defined, Goals) -->
    { free_variables(Test, Variables),
      delete(Variables, scene(), Free),
      format(atom(Name), "~w_~d", [Parent, Index]),
      Helper =.. [Name, scene()|Free],
      Next is Index + 1
    },
    (   { Test = not(Scope) }
    ->  helper(Helper, Name, Scope, Bound, Defined),
        { Own = [\+ Helper] }
    ;   { Test = count(V, _, Op, N), nested_scope(Test, Scope) }
    ->  helper(counted(Helper, V), Name, Scope, Bound, Defined),
        { More is N + 1,
          findall(Goal,
                  ( Op \== (=<), Goal = at_least(N, Helper, parts())
                  ; Op \== (>=), Goal = (\+ at_least(More, Helper, parts()))
                  ),
                  Own)
        }
    ;   { Test = or(Scopes) }
    ->  branches(Scopes, 1, Helper, Bound, Defined),
        { Own = [Helper] }
    ;   { Test = more(V, _, W, _) }
    ->  { findall(Scope, nested_scope(Test, Scope), [Many, Few]),
          atom_concat(Name, '_fewer', Second),
          Other =.. [Second, scene()|Free],
          Own = [exceeds(Helper, Other, parts())]
        },
        helper(counted(Helper, V), Name, Many, Bound, Defined),
        helper(counted(Other, W), Second, Few, Bound, Defined)
    ;   { Test = in_line(_, _, _) }
    ->  { refuse("\"in a line\" (in_line/3) needs the geometry of boxes") }
    ;   { Test = within(From, To, Seconds) }
    ->  { Limit is Seconds + 1.0e-5,
          Own = [measure(scene(), fps, n(Index)), '=<'('-'(To, From), '*'(Limit, n(Index)))]
        }
    ;   { number_goal(Test, Defined, n(Index), Lookup, Op, N) }
    ->  { Compare =.. [Op, n(Index), N], Own = [Lookup, Compare] }
    ;   { Own = [Test] }
    ),
    { append(Own, Rest, Goals) },
    tests(Tests, Next, Parent, Bound, Defined, Rest).

branches([], _, _, _, _) --> [].
branches([Scope|Scopes], Index, Head, Bound, Defined) -->
    { functor(Head, Parent, _), format(atom(Name), "~w_or~d", [Parent, Index]), Next is Index + 1 },
    helper(Head, Name, Scope, Bound, Defined),
    branches(Scopes, Next, Head, Bound, Defined).

number_goal(measure(X, Y, distance, Op, N), _, Number, distance(X, Y, Number), Op, N).
number_goal(measure(X, Measure, Op, N), Defined, Number, measure(X, Measure, Number), Op, N) :-
    (   Measure = share(Type),
        memberchk(type(Type), Defined)
    ->  refuse("the share of the image that a type of your own covers needs its parts' outlines")
    ;   true
    ).

refuse(Cause) :-
    format(string(Text), "These rules cannot go to ProbLog or cplint: ~w.", [Cause]),
    throw(hybrid_error(Text)).

%!  export_scene(+Program, +Dialect, +Scene, +Scores, -Lines) is det.
%
%   Lines are the facts of Scene that Program can use. Scores has each part's probability.

export_scene(Program, Dialect, Scene, Scores, Lines) :-
    defined_names(Program, Defined),
    findall(Wanted,
            ( member(Rule, Program), Rule = rule(_, _),
              rule_core(Rule, core(_, _, Scope)),
              wanted(Scope, [], Defined, Wanted)
            ),
            Needs),
    Scene = scene(Id, _, Parts, _),
    include(relevant(Needs), Parts, Relevant),
    maplist(constant(Id), Relevant, Constants),
    findall(Fact,
            ( scene_fact(Needs, Scene, Relevant, Fact) ; whole_fact(Needs, Scene, Scores, Fact) ),
            Found),
    sort(Found, Facts),
    findall([part(Id, X):Score]-[],
            ( member(Part, Relevant), constant(Id, Part, X),
              arg(1, Part, I), nth0(I, Scores, Score)
            ),
            Choices),
    findall([Fact]-[], member(Fact, Facts), Certain),
    append([[[scene(Id, Constants)]-[]], Choices, Certain], Clauses),
    maplist(clause_text(Dialect), Clauses, Lines).

%   A need is part(Type), value(Attribute), pair(Name, Type, Type), quality(Attribute),
%   measure(Measure) or distance(Type, Type). An open type is unbound.
wanted(scope(Locals, Literals), Around, Defined, Wanted) :-
    append(Literals, Around, Facts),
    (   member(v(N), Locals),
        detected(v(N), Facts, Defined, Type),
        Wanted = part(Type)
    ;   member(Literal, Literals),
        (   Literal = property(_, _, Attribute),
            Wanted = value(Attribute)
        ;   Literal = relation(X, Y, Said),
            ( Said = chain(States, _) -> Name = chain(States, _) ; Name = Said ),
            detected(X, Facts, Defined, From),
            detected(Y, Facts, Defined, To),
            Wanted = pair(Name, From, To)
        ;   Literal = quality(_, _, Attribute),
            Wanted = quality(Attribute)
        ;   Literal = within(_, _, _),
            Wanted = measure(fps)
        ;   Literal = measure(_, Measure, _, _),
            Wanted = measure(Measure)
        ;   Literal = measure(X, Y, _, _, _),
            detected(X, Facts, Defined, From),
            detected(Y, Facts, Defined, To),
            Wanted = distance(From, To)
        ;   nested_scope(Literal, Scope),
            wanted(Scope, Facts, Defined, Wanted)
        )
    ).

detected(X, Facts, Defined, Type) :-
    ignore(( member(type(X, Type), Facts), \+ memberchk(type(Type), Defined) )).

relevant(Needs, Part) :-
    \+ \+ ( member(part(Type), Needs), has_type(Part, Type) ).

has_type(part(_, _, Attributes), Type) :-
    ( var(Type) -> true ; memberchk(type-Type, Attributes) ).

scene_fact(Needs, Scene, Parts, Fact) :-
    Scene = scene(Id, _, _, _),
    member(Part, Parts),
    constant(Id, Part, X),
    (   part_value(Scene, Part, type, Type),
        Fact = type(X, Type)
    ;   setof(Attribute, member(value(Attribute), Needs), Attributes),
        member(Attribute, Attributes),
        part_value(Scene, Part, Attribute, Value),
        Fact = property(X, Value, Attribute)
    ;   member(pair(Name, From, To), Needs),
        has_type(Part, From),
        relation_source(Scene, Name, Source),
        member(Other, Parts),
        has_type(Other, To),
        related(Source, Part, Other),
        constant(Id, Other, Y),
        Fact = relation(X, Y, Name)
    ;   member(measure(Name), Needs),
        part_measure(Scene, Part, Name, Number),
        Fact = measure(X, Name, Number)
    ;   member(distance(From, To), Needs),
        has_type(Part, From),
        member(Other, Parts),
        has_type(Other, To),
        pair_measure(Scene, Part, Other, distance, Number),
        constant(Id, Other, Y),
        Fact = distance(X, Y, Number)
    ).

whole_fact(Needs, Scene, _, quality(Id, Value, Attribute)) :-
    Scene = scene(Id, _, _, _),
    member(quality(Attribute), Needs),
    scene_quality(Scene, Attribute, Value).
whole_fact(Needs, Scene, Scores, measure(Id, Measure, Number)) :-
    Scene = scene(Id, _, Parts, _),
    member(measure(Measure), Needs),
    (   Measure = share(Type),
        nth0(Index, Parts, Part),
        has_type(Part, Type),
        nth0(Index, Scores, Score),
        Score < 1
    ->  refuse("with --uncertain, the share of the image that a type covers has no one value")
    ;   scene_measure(Scene, Measure, Number)
    ).

constant(Id, part(Index, _, _), p(Id, Index)).

clause_text(Dialect, Heads-Goals0, Text) :-
    (   selectchk(scene(scene(), parts()), Goals0, scene(scene(), any()), Unlisted),
        \+ memberchk(at_least(_, _, _), Goals0),
        \+ memberchk(exceeds(_, _, _), Goals0),
        \+ memberchk(\+ at_least(_, _, _), Goals0)
    ->  Goals = Unlisted
    ;   Goals = Goals0
    ),
    maplist(head_text(Dialect, Heads), Heads, HeadTexts),
    atomic_list_concat(HeadTexts, '; ', Head),
    (   Goals == []
    ->  format(string(Text), "~w.", [Head])
    ;   terms_text(Goals, Body),
        format(string(Text), "~w :- ~w.", [Head, Body])
    ).

head_text(Dialect, Heads, Head, Text) :-
    (   Head = Atom:Probability
    ->  term_text(Atom, Plain),
        P is min(1.0, float(Probability)),
        (   P =:= 1, Heads = [_]
        ->  Text = Plain
        ;   Dialect == problog
        ->  format(string(Text), "~w::~w", [P, Plain])
        ;   format(string(Text), "~w : ~w", [Plain, P])
        )
    ;   term_text(Head, Text)
    ).

term_text(Term, Text) :-
    (   atom(Term)
    ->  name_text(Term, Text)
    ;   number(Term)
    ->  Text = Term
    ;   variable_text(Term, Variable)
    ->  Text = Variable
    ;   is_list(Term)
    ->  terms_text(Term, Items),
        format(string(Text), "[~w]", [Items])
    ;   Term =.. [Functor|Arguments],
        maplist(term_text, Arguments, Texts),
        (   Functor == (\+)
        ->  format(string(Text), "\\+ ~w", Texts)
        ;   memberchk(Functor, [\=, <, =<, >, >=])
        ->  Texts = [Left, Right],
            format(string(Text), "~w ~w ~w", [Left, Functor, Right])
        ;   atomic_list_concat(Texts, ', ', Inside),
            format(string(Text), "~w(~w)", [Functor, Inside])
        )
    ).

variable_text(scene(), 'Scene').
variable_text(parts(), 'Parts').
variable_text(any(), '_').
variable_text(v(N), Name) :- variable_name(N, Name).
variable_text(n(N), Name) :- format(atom(Name), "Number~d", [N]).
variable_text(t(N), Name) :- format(atom(Name), "_time~d", [N]).

terms_text(Terms, Text) :-
    maplist(term_text, Terms, Texts),
    atomic_list_concat(Texts, ', ', Text).
