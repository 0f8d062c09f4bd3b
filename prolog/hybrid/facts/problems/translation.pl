:- module(hybrid_problems_translation, [own_clauses/4, with_types/3, clauses_text/2]).
:- encoding(utf8).

/** <module> Learned rules in a problem's own predicates

Words are those of mapping.pl. The clauses run in plain Prolog on the problem's own
background, so each part is found before anything is denied or compared of it.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(listing), [portray_clause/1]).
:- use_module(library(ordsets)).
:- use_module(library(pairs)).
:- use_module(library(prolog_code), [comma_list/2, semicolon_list/2]).
:- use_module(parts).

%!  own_clauses(+Program, +Heads, +Words, -Clauses:list) is det.
%
%   Clauses say Program's rules for the labels of Heads. One that is not certain has its
%   probability on its head, as in cplint.

own_clauses(Program, Heads, Words, Clauses) :-
    findall(Clause, (member(Rule, Program), own_clause(Heads, Words, Rule, Clause)), Clauses).

own_clause(Heads, _, otherwise(Label), (Atom :- Goal)) :-
    selectchk(head(Label, Scene, Atom), Heads, Others),
    maplist(denied(Scene), Others, Denials),
    ( Denials == [] -> Goal = true ; comma_list(Goal, Denials) ).
own_clause(Heads, Words, rule([type(Scene, Label):Probability], Body), (Head :- Goal)) :-
    memberchk(head(Label, Scene, Atom), Heads),
    ( Probability =:= 1 -> Head = Atom ; Head = Atom:Probability ),
    (   goal(Words-Scene, [], Body, Goal)
    ->  true
    ;   throw(hybrid_error("These rules use a word or a form that the problem does not have."))
    ).

denied(Scene, head(_, Scene, Atom), \+ Atom).

goal(Context, Bound, Body, Goal) :-
    Context = _-Scene,
    partition(introduces(Scene), Body, Introductions, Literals),
    convlist(introduced, Introductions, Parts),
    phrase(goals(Literals, Parts, Bound, Context), Goals),
    ( Goals == [] -> Goal = true ; comma_list(Goal, Goals) ).

introduces(_, object(_)).
introduces(Scene, relation(Whole, _, contain)) :-
    Whole == Scene.

introduced(relation(_, Part, contain), Part).

%   Open are the parts of this body that no goal has found yet.
goals(Literals, Open, Bound, Context) -->
    { select(Literal, Literals, Rest),
      mentioned(Open, Literal, [])
    },
    !,
    literal(Literal, Bound, Context),
    goals(Rest, Open, Bound, Context).
goals(Literals, Open0, Bound0, Context) -->
    { Context = Words-_,
      (   select(Literal, Literals, Rest),
          Literal = relation(_, _, _),
          meaning(Words, Literal, _, _),
          mentioned(Open0, Literal, [Part])
      ->  Found = [Part]
      ;   outermost(Words, Open0, Literals, Part),
          select(Literal, Literals, Rest),
          meaning(Words, Literal, _, [meaning(_, _, _, _, true, _)|_]),
          mentioned(Open0, Literal, Found),
          among(Found, Part)
      )
    },
    !,
    literal(Literal, Bound0, Context),
    { exclude(among(Found), Open0, Open), append(Found, Bound0, Bound) },
    goals(Rest, Open, Bound, Context).
goals(Literals, Open0, Bound, Words-Scene) -->
    { outermost(Words, Open0, Literals, Part) },
    !,
    { kinds(Words, Literals, Part, Kinds),
      pairs_keys(Kinds, All),
      sort(All, Origins),
      maplist(way(Scene, Part), Origins, Ways),
      exclude(==(Part), Open0, Open)
    },
    any_of(Ways),
    goals(Literals, Open, [Part|Bound], Words-Scene).
goals([], [], _, _) --> [].

way(Scene, Part, Origin, Goals) :-
    origin_goals(Origin, Scene, Part, Goals).

mentioned(Open, Literal, Parts) :-
    term_variables(Literal, Variables),
    include(among(Variables), Open, Parts).

among(Variables, Variable) :-
    member(Other, Variables),
    Other == Variable,
    !.

outermost(Words, Open, Literals, Part) :-
    map_list_to_pairs(depth(Words, Literals), Open, Keyed),
    keysort(Keyed, [_-Part|_]).

depth(Words, Literals, Part, Depth) :-
    kinds(Words, Literals, Part, [Origin-_|_]),
    origin_goals(Origin, _, _, Goals),
    length(Goals, Depth).

%   Kinds are the Origin-Type that Part can have, given what Literals say of it.
kinds(Words, Literals, Part, Kinds) :-
    findall(Kind,
            (member(word(value(part, type, _), meaning(_, _, _, _, _, [Own])), Words),
             member(Kind, Own)),
            Found),
    sort(Found, All),
    foldl(narrowed(Words, Part), Literals, All, Kinds).

narrowed(Words, Part, Literal, Kinds0, Kinds) :-
    (   meaning(Words, Literal, Parts, Meanings),
        nth1(Place, Parts, Other),
        Other == Part,
        findall(Own, (member(meaning(_, _, _, _, _, Each), Meanings), nth1(Place, Each, Own)),
                Sets),
        ord_union(Sets, Possible),
        ord_intersection(Kinds0, Possible, Kinds),
        Kinds \== []
    ->  true
    ;   Kinds = Kinds0
    ).

%   Literal says of Parts what any of Meanings does.
meaning(Words, Literal, Parts, Meanings) :-
    literal_key(Literal, Key, Parts),
    findall(Meaning, (member(word(Own, Meaning), Words), same_key(Own, Key)), Meanings),
    Meanings \== [].

literal_key(type(X, Type), value(part, type, Type), [X]).
literal_key(property(X, Value, Attribute), value(part, Attribute, Value), [X]).
literal_key(quality(_, Value, Attribute), value(scene, Attribute, Value), []).
literal_key(relation(X, Y, Name), relation(Name), [X, Y]).
literal_key(measure(X, Attribute, _, _), attribute(part, Attribute), [X]).

%   A number that serves as a word is an atom in a rule.
same_key(value(Subject, Attribute, Value), value(Subject, Attribute, Word)) :-
    !,
    atom_string(Value, Text),
    atom_string(Word, Text).
same_key(Key, Key).

literal(\+ Body, Bound, Context) -->
    !,
    { goal(Context, Bound, Body, Goal) },
    [\+ Goal].
literal(count(X, Body, Op, N), Bound, Context) -->
    !,
    counted(X, Body, Bound, Context, Count),
    { Test =.. [Op, Count, N] },
    [Test].
literal(more(X, Many, Y, Few), Bound, Context) -->
    !,
    counted(X, Many, Bound, Context, More),
    counted(Y, Few, Bound, Context, Fewer),
    [More > Fewer].
literal(X \= Y, _, _) -->
    !,
    [X \== Y].
literal(measure(X, Attribute, Op, N), _, Words-Scene) -->
    !,
    { ( X == Scene -> Subject-Parts = scene-[] ; Subject-Parts = part-[X] ),
      Test =.. [Op, Value, N]
    },
    valued(Words-Scene, attribute(Subject, Attribute), Parts, Value),
    [Test].
literal(relation(X, Y, same(Attribute)), _, Context) -->
    !,
    (   valued(Context, attribute(part, Attribute), [X], Value)
    ->  valued(Context, attribute(part, Attribute), [Y], Value)
    ;   { values(Context, Attribute, X, Firsts),
          values(Context, Attribute, Y, Seconds),
          maplist(append, Firsts, Seconds, Ways)
        },
        any_of(Ways)
    ).
literal(relation(X, Y, different(Attribute)), Bound, Context) -->
    !,
    (   valued(Context, attribute(part, Attribute), [X], First)
    ->  valued(Context, attribute(part, Attribute), [Y], Second),
        [First \== Second]
    ;   { values(Context, Attribute, X, Firsts), values(Context, Attribute, Y, Seconds) },
        any_of(Firsts),
        any_of(Seconds),
        literal(\+ [relation(X, Y, same(Attribute))], Bound, Context)
    ).
literal(Literal, _, Words-Scene) -->
    { meaning(Words, Literal, Parts, Meanings),
      maplist(said(Scene, Parts), Meanings, Ways)
    },
    any_of(Ways).

said(Scene, Parts, meaning(Scene, Parts, _, Goals, _, _), Goals).

counted(X, Body, Bound, Context, Count) -->
    { goal(Context, Bound, Body, Goal) },
    [aggregate_all(set(X), Goal, Set), length(Set, Count)].

valued(Words-Scene, Key, Parts, Value) -->
    { memberchk(word(Key, Meaning), Words),
      copy_term(Meaning, meaning(Scene, Parts, Value, Goals, _, _))
    },
    any_of([Goals]).

values(Words-Scene, Attribute, Part, Ways) :-
    findall(Meaning, member(word(value(part, Attribute, _), Meaning), Words), Meanings),
    maplist(said(Scene, [Part]), Meanings, Ways).

any_of([Goals], List, Rest) :-
    !,
    append(Goals, Rest, List).
any_of([First|Ways], [Goal|Rest], Rest) :-
    maplist(comma_list, Bodies, [First|Ways]),
    semicolon_list(Goal, Bodies).

%!  with_types(+Words, +Program0, -Program) is det.
%
%   Program says what each part is where there is only one thing that it can be: "a car"
%   for "an object".

with_types(Words, Program0, Program) :-
    maplist(rule_with_types(Words), Program0, Program).

rule_with_types(Words, Statement0, Statement) :-
    (   Statement0 = rule(Heads, Body0),
        Heads = [type(Scene, _):_]
    ->  body_with_types(Words-Scene, Body0, Body),
        Statement = rule(Heads, Body)
    ;   Statement = Statement0
    ).

body_with_types(Context, Body0, Body) :-
    foldl(with_type(Context, Body0), Body0, Body, []).

with_type(Context, _, \+ Inner0) -->
    !,
    { body_with_types(Context, Inner0, Inner) },
    [\+ Inner].
with_type(Context, _, count(X, Inner0, Op, N)) -->
    !,
    { body_with_types(Context, Inner0, Inner) },
    [count(X, Inner, Op, N)].
with_type(Words-Scene, Body, Literal) -->
    [Literal],
    (   { Literal = relation(Whole, Part, contain),
          Whole == Scene,
          \+ ( member(type(Other, _), Body), Other == Part ),
          exclude(introduces(Scene), Body, Literals),
          kinds(Words, Literals, Part, Kinds),
          pairs_values(Kinds, Types),
          sort(Types, [Type]),
          atom(Type)
        }
    ->  [type(Part, Type)]
    ;   []
    ).

%!  clauses_text(+Clauses:list, -Text:string) is det.

clauses_text(Clauses, Text) :-
    with_output_to(string(Text), maplist(portray_clause, Clauses)).
