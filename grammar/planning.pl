:- module(hybrid_planning, [statement_plan/4, literal_plan/6]).
:- encoding(utf8).

/** <module> From a statement to the plan of its sentence

The paper's steps: the literals are reordered into subject-verb-complement clauses
(ordering.pl, contents.pl and nesting.pl), clauses with one subject are aggregated
(aggregation.pl), and each object that is mentioned again gets its minimal description
(referring.pl).

A rule's frame is how it speaks of the scene: as "an object", as "the image", as "the
action" of a video, or not at all, in a concept rule.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/facts/ontology', [bound_head/3]).
:- use_module('../prolog/hybrid/rules/scopes').
:- use_module(aggregation).
:- use_module(contents).
:- use_module(nesting, [affirmed/2]).
:- use_module(nouns, [noun_kind/2]).
:- use_module(ordering).
:- use_module(referring).
:- use_module(timing).

%!  statement_plan(+Statement, +Style, +Program, -Plan) is det.
%
%   Plan says Statement, of a program that Program describes as program(Defined, Medium),
%   Medium being `video` or `image`.

statement_plan(otherwise(Class), Style, program(_, Medium), otherwise(NP, Said)) :-
    ( Medium == video -> Frame = action ; Style == plain -> Frame = image ; Frame = object ),
    head_subject(Frame, Style, [], _, NP),
    class_wording(Frame, Style, Class, Said).
statement_plan(only(Class), _, program(_, Medium), only(Said)) :-
    ( Medium == video -> Frame = action ; Frame = image ),
    class_wording(Frame, plain, Class, Said).
statement_plan(ignore(What, Classes), _, _, ignore(Mood, [What], Groups)) :-
    ( Classes == all, compound(What) -> Mood = command ; Mood = remark ),
    ( Classes == all -> Groups = [] ; maplist(class_wording(image, plain), Classes, Groups) ).
statement_plan(rule(Heads0, Body), Asked, program(Defined, Medium), Plan) :-
    rule_core(rule(Heads0, Body), core(Scene, Heads, Written)),
    (   Asked == plain
    ->  affirmed(Written, Affirmed),
        without_implied(Defined, [], []-Affirmed, _-Scope)
    ;   Scope = Written
    ),
    frame(Scene, Scope, Asked, Medium, Frame),
    ( Asked == paper, has_chain(Scope) -> Style = brief ; Style = Asked ),
    Outer = c(rule(Style, Defined, Timing, Scope), [], [], []),
    once(( timing(Scope, Timing), core_plan(core(Scene, Heads, Scope), Frame, Outer, Plan) )),
    describe_referents(Plan, Style).

%   An inequality that goes unsaid must not decide how the rest is worded.
without_implied(Defined, Around, Counted-scope(Locals, Literals0),
                Counted-scope(Locals, Literals)) :-
    append(Literals0, Around, Facts),
    append(Counted, Locals, Own),
    convlist(needed(Defined, Facts, Own), Literals0, Literals).

needed(Defined, Facts, Own, Literal, Kept) :-
    (   nesting(Literal, Form, Inners0)
    ->  maplist(without_implied(Defined, Facts), Inners0, Inners),
        once(nesting(Kept, Form, Inners))
    ;   \+ ( Literal = (X \= Y),
             ( memberchk(X, Own) -> true ; memberchk(Y, Own) ),
             implied_distinct(X, Y, Facts, Defined)
           ),
        Kept = Literal
    ).

frame(Scene, Scope, Style, Medium, Frame) :-
    (   Scene == none
    ->  Frame = concept
    ;   ( has_chain(Scope) ; Style-Medium == plain-video )
    ->  Frame = action
    ;   (   Style == plain
        ;   % Said of "an object", these would make it a part, or would not reach it.
            core_literal(Scope, Literal),
            functor(Literal, Name, _),
            memberchk(Name, [quality, measure, or, in_line, more])
        )
    ->  Frame = image
    ;   Frame = object
    ).

has_chain(Scope) :-
    core_literal(Scope, relation(_, _, chain(_, _))),
    !.

%   Known is what a sentence in Frame can refer to from its start.
given(Frame, Scene, Scope, Known) :-
    (   Frame == image
    ->  Known = [entity(Scene, whole(image), [], [])]
    ;   Frame == action
    ->  ( core_literal(Scope, type(_, video)) -> Word = scene ; Word = video ),
        Known = [entity(Scene, whole(Word), [], [])]
    ;   Known = []
    ).

core_plan(core(Scene, Heads, scope([], [])), Frame, c(rule(Style, _, _, _), _, _, _),
          always(Said)) :-
    Scene \== none,
    !,
    maplist(head(Frame, Style, []), Heads, Said).
core_plan(core(Scene, Heads, Scope), Frame, Outer, if(Clauses, Said)) :-
    enter(Scope, Outer, Context, Literals),
    Scope = scope(Locals, _),
    given(Frame, Scene, Scope, Given),
    (   Frame == object
    ->  Whole = entity(Scene, scene, [], _),
        object_contents(Locals, Literals, Whole, Context, Separate, [Whole], Known)
    ;   Frame == image
    ->  Given = [Whole],
        image_contents(Locals, Literals, Whole, Context, Separate, Given, Known)
    ;   freely(Locals, Literals, Context, Separate, Given, Known)
    ),
    aggregate_subjects(Context, Separate, Clauses),
    Context = c(rule(Style, _, _, _), _, _, _),
    maplist(head(Frame, Style, Known), Heads, Said).

%!  literal_plan(+Core, +Literal, +Style, +Defined, +Labels, -Clauses) is det.
%
%   Clauses say one literal of Core's body, or object(X), out of its sentence, whose
%   letters are Labels (see plan_labels/2). An object that has no letter there, and that
%   the other literals do not single out, is introduced again: "there is a blue object".

literal_plan(core(Scene, _, Scope), Literal, Style, Defined, Labels, Clauses) :-
    Scope = scope(Locals, Literals),
    frame(Scene, Scope, Style, image, Frame),
    given(Frame, Scene, Scope, Given),
    (   ( Literal = object(X) ; Literal = type(X, _) )
    ->  subtract([Literal], [object(X)], Own),
        New = [X],
        Parts = []
    ;   exclude(==(Literal), Literals, Others),
        foldl(entity(Scope), Locals, Described, Others, _),
        exclude(==(none), Described, Entities),
        free_variables(Literal, Free),
        ( Frame == image -> Object = none ; Object = Scene ),
        reintroduced(Free, Entities, Object, Labels, New, Features, Parts),
        append(Features, [Literal], Own)
    ),
    append(Parts, Given, Known),
    (   Literal = relation(_, _, chain(_, _))
    ->  Timing = named([])
    ;   timing(Scope, named(Shared)),
        Timing = named(Shared)
    ),
    ( Style == plain -> affirmed(scope(New, Own), Alone) ; Alone = scope(New, Own) ),
    enter(Alone, c(rule(Style, Defined, Timing, Scope), Literals, [], []), Context, Rest),
    Alone = scope(Introduced, _),
    once(freely(Introduced, Rest, Context, Separate, Known, _)),
    ( Style == plain -> aggregate_subjects(Context, Separate, Clauses) ; Clauses = Separate ),
    describe_alone(Clauses, Known, Labels, Style).

head(Frame, Style, Known, Head:Number, head(NP, VP, Probability)) :-
    Probability is float(Number),
    arg(1, Head, X),
    head_subject(Frame, Style, Known, X, NP),
    (   Head = relation(_, Y, Name)
    ->  known(Y, Known, Object),
        VP = vp(yes, related(Name, Object))
    ;   bound_head(Head, Bound, Class)
    ->  VP = vp(yes, bound(Bound, Class))
    ;   arg(2, Head, Class),
        ( Head = veto(_, _) -> Polarity = no ; Polarity = yes ),
        class_wording(Frame, Style, Class, Said),
        VP = vp(Polarity, Said)
    ).

head_subject(Frame, Style, Known, X, NP) :-
    (   ( Frame == action, Word = action ; Frame-Style == image-plain, Word = it )
    ->  NP = np(ref(X, _, _), scene(Word))
    ;   Known == []
    ->  NP = np(ref(X, _, _), the(d([], object, [], [])))
    ;   known(X, Known, NP)
    ).

class_wording(Frame, Style, Class, Said) :-
    (   Frame == action
    ->  Said = named(Class)
    ;   Style == plain,
        noun_kind(Class, Kind),
        (   Kind == count
        ->  Said = kind(Class)
        ;   Frame == image,
            ( Kind == mass -> Said = named(Class) ; Said = classed(Class) )
        )
    ->  true
    ;   Said = has(type(Class))
    ).
