:- module(hybrid_concepts, [with_concepts/3, concept_plan/2, apply_concepts/3]).
:- encoding(utf8).

/** <module> Users' own types and relations, added to a scene as facts

Concepts are derived bottom-up. Each waits for the concepts that it uses, and
those that use one another are repeated together until nothing is new. A scene
holds a fact or lacks it, so a concept is added where its probability is at
least one half; ProbLog gives the exact numbers for uncertain concepts.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(pairs)).
:- use_module(matching).
:- use_module('../facts/ontology').
:- autoload(library(ugraphs), [vertices_edges_to_ugraph/3, transitive_closure/2]).

%!  with_concepts(+Program, +Scene0, -Scene) is det.
%
%   Scene is Scene0 with all that Program's concept rules define.

with_concepts(Program, Scene0, Scene) :-
    concept_plan(Program, Plan),
    apply_concepts(Plan, Scene0, Scene).

%!  concept_plan(+Program, -Plan) is det.
%
%   Plan holds Program's concept rules, ready for many scenes. It is [] without any.

concept_plan(Program, Plan) :-
    include(concept_rule, Program, Rules),
    (   Rules == []
    ->  Plan = []
    ;   findall(Edge, (member(Rule, Rules), dependency(Rule, Edge)), Edges),
        vertices_edges_to_ugraph([], Edges, Graph),
        transitive_closure(Graph, Closure),
        findall(Level-Source, source(Rules, Closure, Level, Source), Sources),
        keysort(Sources, Sorted),
        group_pairs_by_key(Sorted, Levels),
        pairs_values(Levels, Plan)
    ).

dependency(rule(Heads, Body), Defined-Used) :-
    member(Head:_, Heads),
    concept(Head, Defined),
    (   Used = Defined
    ;   body_literal(Body, _, Literal),
        concept(Literal, Used),
        ground(Used)
    ).

concept(type(_, Name), type(Name)).
concept(veto(_, Name), type(Name)).
concept(relation(_, _, Name), relation(Name)).

%   A concept reaches more concepts than any that it uses without being used back.
source(Rules, Closure, Level, source(Head, Probability, Indexed, Goal)) :-
    member(Rule, Rules),
    Rule = rule(Heads, _),
    member(Head:Probability, Heads),
    concept(Head, Concept),
    memberchk(Concept-Reached, Closure),
    length(Reached, Level),
    term_variables(Head, Wanted),
    rule_goal(Rule, Wanted, Indexed, Goal).

%!  apply_concepts(+Plan, +Scene0, -Scene) is det.

apply_concepts(Plan, Scene0, Scene) :-
    foldl(saturate, Plan, Scene0, Scene).

saturate(Sources, Scene0, Scene) :-
    indexed_scene(Scene0, Indexed),
    maplist(derived(Indexed), Sources, Lists),
    append(Lists, Evidence),
    keysort(Evidence, Sorted),
    group_pairs_by_key(Sorted, Facts),
    foldl(add_likely, Facts, Scene0, Scene1),
    (   Scene1 == Scene0
    ->  Scene = Scene0
    ;   saturate(Sources, Scene1, Scene)
    ).

derived(Scene, source(Head, Probability, Indexed, Goal), Evidence) :-
    findall(Found, (Indexed = Scene, Goal, evidence(Head, Probability, Found)), All),
    sort(All, Evidence).

evidence(type(part(I, _, _), Name), P, type(I, Name)-for(P)).
evidence(veto(part(I, _, _), Name), P, type(I, Name)-against(P)).
evidence(relation(part(I, _, _), part(J, _, _), Name), P, relation(I, J, Name)-for(P)).

add_likely(Fact-Evidence, Scene0, Scene) :-
    foldl(weigh, Evidence, 1-1, Unsupported-Unopposed),
    (   (1 - Unsupported) * Unopposed >= 0.5
    ->  add(Fact, Scene0, Scene)
    ;   Scene = Scene0
    ).

weigh(for(P), Unsupported0-Unopposed, Unsupported-Unopposed) :-
    Unsupported is Unsupported0 * (1 - P).
weigh(against(P), Unsupported-Unopposed0, Unsupported-Unopposed) :-
    Unopposed is Unopposed0 * (1 - P).

add(type(I, Name), scene(Id, Size, Parts0, Given), scene(Id, Size, Parts, Given)) :-
    selectchk(part(I, Box, Attributes0), Parts0, part(I, Box, Attributes), Parts),
    (   memberchk(type-Name, Attributes0)
    ->  Attributes = Attributes0
    ;   append(Attributes0, [type-Name], Attributes)
    ).
add(relation(I, J, Name), Scene0, scene(Id, Size, Parts, Given)) :-
    Scene0 = scene(Id, Size, Parts, Given0),
    length(Parts, Count),
    (   selectchk(Name-Bits0, Given0, Name-Bits, Given)
    ->  true
    ;   relation_bits(Scene0, Name, Bits0),
        Given = [Name-Bits|Given0]
    ),
    Bits is Bits0 \/ 1 << (I * Count + J).
