:- module(hybrid_planning, [statement_plan/4, literal_plan/6]).
:- encoding(utf8).

/** <module> From a rule to the plan of its sentence

The paper's steps: the literals are reordered into subject-verb-complement clauses,
clauses with one subject are aggregated (aggregation.pl), and each object that is
mentioned again gets its minimal description (referring.pl).

The nonterminals here thread Known: the entities that can be referred to, and the
times of the chains said so far, the latest first.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../prolog/hybrid/scopes').
:- use_module(aggregation).
:- use_module(lexicon, [state_words/3]).
:- use_module(referring).
:- use_module(timing).

%!  statement_plan(+Statement, +Style, +Program, -Plan) is det.
%
%   Plan says Statement, a rule or the otherwise/1 of a program that Program
%   describes as program(Defined, Medium), Medium being `video` or `image`.

statement_plan(otherwise(Class), _, program(_, Medium), otherwise(np(_, Kind), Class)) :-
    (   Medium == video
    ->  Kind = scene(action)
    ;   Kind = the(d([], object, [], []))
    ).
statement_plan(Rule, Style0, program(Defined, _), Plan) :-
    Rule = rule(_, _),
    rule_core(Rule, Core),
    Core = core(Scene, _, Scope),
    (   core_literal(Scope, relation(_, _, chain(_, _)))
    ->  Frame = action(Scene),
        ( Style0 == paper -> Style = brief ; Style = Style0 )
    ;   Frame = contents(Scene),
        Style = Style0
    ),
    once(( timing(Scope, Timing),
           core_plan(Core, Frame, c(rule(Style, Defined, Timing, Scope), [], [], []), Plan)
         )),
    describe_referents(Plan, Style).

core_plan(core(Scene, Heads, scope([], [])), _, _, always(Said)) :-
    Scene \== none,
    !,
    maplist(head(bare, []), Heads, Said).
core_plan(core(Scene, Heads, Scope), Frame, Outer, if(Clauses, Said)) :-
    enter(Scope, Outer, Context, Literals),
    Scope = scope(Locals, _),
    (   Frame = contents(v(_))
    ->  Whole = entity(Scene, scene, [], _),
        contents(Locals, Literals, Whole, Context, Separate, [Whole], Known),
        Subject = entity
    ;   freely(Locals, Literals, Context, Separate, [], Known),
        ( Scene == none -> Subject = entity ; Subject = action )
    ),
    aggregate_subjects(Context, Separate, Clauses),
    maplist(head(Subject, Known), Heads, Said).

%!  literal_plan(+Core, +Literal, +Style, +Defined, +Labels, -Clauses) is det.
%
%   Clauses say one literal of Core's body, or object(X), out of its sentence, whose
%   letters are Labels (see plan_labels/2). An object that has no letter there, and that
%   the other literals do not single out, is introduced again: "there is a blue object".

literal_plan(core(Scene, _, Scope), Literal, Style, Defined, Labels, Clauses) :-
    timing(Scope, named(Shared)),
    Scope = scope(Locals, Literals),
    (   ( Literal = object(X) ; Literal = type(X, _) )
    ->  subtract([Literal], [object(X)], Own),
        New = [X],
        Known = []
    ;   exclude(==(Literal), Literals, Others),
        foldl(entity(Scope), Locals, Described, Others, _),
        exclude(==(none), Described, Entities),
        free_variables(Literal, Free),
        reintroduced(Free, Entities, Scene, Labels, New, Features, Known),
        append(Features, [Literal], Own)
    ),
    ( Literal = relation(_, _, chain(_, _)) -> Timing = named([]) ; Timing = named(Shared) ),
    enter(scope(New, Own), c(rule(Style, Defined, Timing, Scope), Literals, [], []), Context, Rest),
    once(freely(New, Rest, Context, Clauses, Known, _)),
    describe_alone(Clauses, Known, Labels, Style).

head(Subject, Known, Head:Number, head(NP, VP, Probability)) :-
    Probability is float(Number),
    arg(1, Head, X),
    (   Subject == entity
    ->  known(X, Known, NP)
    ;   Subject == action
    ->  NP = np(ref(X, _, _), scene(action))
    ;   NP = np(ref(X, _, _), the(d([], object, [], [])))
    ),
    (   Head = relation(_, Y, Name)
    ->  known(Y, Known, Object),
        VP = vp(yes, related(Name, Object))
    ;   arg(2, Head, Class),
        ( Head = veto(_, _) -> Polarity = no ; Polarity = yes ),
        ( Subject == action -> Predicate = named(Class) ; Predicate = has(type(Class)) ),
        VP = vp(Polarity, Predicate)
    ).

% Scopes. A context is c(Rule, Facts, Entities, Implicit): what holds in and around the
% scope, its own entities, and the literals that "another", "other than" and "later" say.

enter(scope(Locals, Literals), c(Rule, Around, _, _), c(Rule, Facts, Entities, Implicit), Rest) :-
    Rule = rule(_, _, Timing, Whole),
    append(Literals, Around, Facts),
    foldl(entity(Whole), Locals, Entities, Literals, Undescribed),
    partition(implicit(Locals, Timing), Undescribed, Implicit, Unordered),
    \+ ( Timing == later, memberchk(_ < _, Unordered) ),
    in_time_order(Unordered, Implicit, Rest).

entity(_, t(_), none, Literals, Literals).
entity(Whole, v(N), entity(X, Noun, Features, _Labels), Literals0, Literals) :-
    X = v(N),
    take_first(type(X, Type), type(Type), Features, Colours, Literals0, Literals1),
    take_first(property(X, Colour, colour), property(colour, Colour), Colours, Others,
               Literals1, Literals2),
    partition(spelt_out(X), Literals2, Properties, Literals),
    findall(property(A, V), member(property(_, V, A), Properties), Others),
    % A bare "object" that contains something would be taken for the scene.
    (   Features == [],
        core_literal(Whole, relation(X, _, contain))
    ->  Noun = part
    ;   Noun = object
    ).

take_first(Literal, Feature, Features, More, Literals0, Literals) :-
    (   selectchk(Literal, Literals0, Literals)
    ->  Features = [Feature|More]
    ;   Features = More,
        Literals = Literals0
    ).

spelt_out(X, property(X, _, Attribute)) :-
    Attribute \== colour.

implicit(Locals, _, X \= Y) :-
    ( memberchk(X, Locals) -> true ; memberchk(Y, Locals) ).
implicit(Locals, later, _ < T) :-
    memberchk(T, Locals).

% Reordering

%   The scene contains each part, and lacks or counts others; then come the relations.
contents(Parts, Literals, Whole, Context, Clauses) -->
    foldl(contained(Whole, Context), Parts, Introductions),
    { partition(is_nested, Literals, Nested, Plain),
      ( Parts == [] -> Holder = first(Whole) ; Holder = Whole )
    },
    freely([], Plain, Context, Relations),
    foldl(nested(Holder, Context), Nested, Conditions),
    { partition(about(Whole), Conditions, Held, Others),
      partition(open_clause, Held, Qualified, Contents),
      append([Introductions, Contents, Relations, Qualified, Others], Unopened),
      introduction(Whole, a, Context, Opening, none, [], _),
      (   Unopened = [First|Rest],
          about(Whole, First)
      ->  First = says(_, VPs),
          Clauses = [says(Opening, VPs)|Rest]
      ;   Clauses = [there(Opening)|Unopened]
      )
    }.

contained(entity(Scene, _, _, _), Context, X, says(NP, [vp(yes, related(contain, Part))])) -->
    mention(Scene, Context, NP),
    mention(X, Context, Part).

about(entity(X, _, _, _), says(NP, _)) :-
    referent(NP, X).

open_clause(says(_, [VP])) :-
    open_vp(VP).

is_nested(Literal) :-
    nested_scope(Literal, _).

%   With no scene to contain them, objects are introduced where they are first needed.
freely(Locals, Literals, Context, Clauses) -->
    { partition(stage, Literals, Relations, Predications, Nested0),
      partition(is_nested, Nested0, Nested, Orders)
    },
    foldl(plain(Context), Relations, First),
    unmentioned(Locals, Context, Second),
    in_order_of_mention(Predications, Sorted),
    foldl(plain(Context), Sorted, Third),
    foldl(plain(Context), Orders, Fourth),
    foldl(nested(none, Context), Nested, Fifth),
    { append([First, Second, Third, Fourth, Fifth], Clauses) }.

stage(Literal, Stage) :-
    (   ( Literal = relation(_, _, _) ; Literal = (_ \= _) )
    ->  Stage = (<)
    ;   ( Literal = type(_, _) ; Literal = property(_, _, _) )
    ->  Stage = (=)
    ;   Stage = (>)
    ).

unmentioned([], _, []) --> [].
unmentioned([X|Xs], Context, Clauses) -->
    (   ( { X = t(_) } ; is_known(X) )
    ->  { Clauses = More }
    ;   mention(X, Context, NP),
        { Clauses = [there(NP)|More] }
    ),
    unmentioned(Xs, Context, More).

in_order_of_mention(Literals, Sorted, Known, Known) :-
    reverse(Known, Entities),
    findall(Literal,
            ( member(entity(X, _, _, _), Entities), member(Literal, Literals), arg(1, Literal, X) ),
            Sorted).

plain(_, t(Earlier) < t(Later), before(time(Earlier, _), time(Later, _))) -->
    !.
plain(Context, Literal, says(Subject, [vp(yes, Predicate)])) -->
    { arg(1, Literal, X) },
    mention(X, Context, Subject),
    predicate(Literal, mention, Context, Predicate).

%   call(Mention, Y, Context, NP) says the literal's object.
predicate(type(_, Type), _, _, has(type(Type))) --> [].
predicate(property(_, Value, Attribute), _, _, has(property(Attribute, Value))) --> [].
predicate(_ \= Y, Mention, Context, distinct(NP)) -->
    call(Mention, Y, Context, NP).
predicate(relation(X, Y, Name), Mention, Context, Predicate) -->
    (   { Name = chain([State|States], Time) }
    ->  { Predicate = chain(Timing, [Step|Steps]) },
        chain_timing(Time, Context, Timing),
        step(X, Y, Mention, Context, State, Step),
        foldl(step(X, Y, mention, Context), States, Steps)
    ;   { Predicate = related(Name, NP) },
        call(Mention, Y, Context, NP)
    ).

step(X, Y, Mention, Context, State, step(State, Object)) -->
    (   { X == Y, \+ state_words(State, 2, _) }
    ->  { Object = alone }
    ;   call(Mention, Y, Context, Object)
    ).

mention(X, Context, NP) -->
    (   is_known(X)
    ->  here(Known), { known(X, Known, NP) }
    ;   introduce(X, a, Context, NP, none)
    ).

introduce(X, Determiner, Context, NP, Tail) -->
    { Context = c(_, _, Entities, _),
      Entity = entity(X, _, _, _),
      memberchk(Entity, Entities)
    },
    introduction(Entity, Determiner, Context, NP, Tail).

is_known(X, Known, Known) :-
    memberchk(entity(X, _, _, _), Known).

here(Known, Known, Known).

% Negations and counts. What they introduce cannot be referred to afterwards.

nested(Holder, Outer, Literal, Clause, Known, Known) :-
    nested_scope(Literal, Scope),
    enter(Scope, Outer, Context, Literals),
    Scope = scope(Locals, _),
    include(is_part, Locals, Parts),
    once(nested_clause(Literal, Parts, Literals, Holder, Context, Clause, Known)).

is_part(v(_)).

%   From the plainest wording to the one with brackets, which can say anything.
nested_clause(Nested, Parts, Literals, _, Context, says(Subject, [VP]), Known) :-
    nested_vp(Nested, Parts, Literals, X, singular, outer, Context, VP, Known),
    known(X, Known, Subject).
nested_clause(Nested, Parts, Literals, Holder, Context, says(Subject, [VP]), Known) :-
    Holder \= first(_),
    root(Nested, Parts, X, _, Determiner, Number),
    introduce(X, Determiner, Context, Subject, none, Known, Inside),
    said_of(X, Number, outer, Context, [VP], Literals-Inside, []-Final),
    all_known(Parts, Final).
nested_clause(Nested, Parts, Literals, Holder, Context, Clause, Known) :-
    root(Nested, Parts, X, _, _, _),
    held(Holder, Nested, Known, Determiner, NP, Clause),
    tree(X, Determiner, outer, Context, NP, Literals-Known, []-Final),
    all_known(Parts, Final).
nested_clause(not(_), Parts, Literals, _, Context, denied(Clauses), Known) :-
    freely(Parts, Literals, Context, Separate, Known, _),
    aggregate_subjects(Context, Separate, Clauses).
nested_clause(Count, Parts, Literals, Holder, Context, Clause, Known) :-
    Count = count(X, _, _, _),
    held(Holder, Count, Known, Determiner, NP, Clause),
    introduce(X, Determiner, Context, NP, such(Clauses), Known, Inside),
    freely(Parts, Literals, Context, Separate, Inside, _),
    aggregate_subjects(Context, Separate, Clauses).

%   X can head the phrase: "does not contain a wheel", "no wheel", "at least two wheels".
root(not(_), Parts, X, no-a, no, singular) :-
    member(X, Parts).
root(count(X, _, Op, N), _, X, yes-count(Op, N), count(Op, N), Number) :-
    determiner_number(count(Op, N), Number).

held(Holder, Nested, Known, Determiner, NP, Clause) :-
    once(root(Nested, [_], _, Polarity-AsObject, AsSubject, _)),
    (   ( Holder = first(entity(Scene, _, _, _)) ; Holder = entity(Scene, _, _, _) )
    ->  known(Scene, Known, Subject),
        Determiner = AsObject,
        Clause = says(Subject, [vp(Polarity, related(contain, NP))])
    ;   Determiner = AsSubject,
        Clause = there(NP)
    ).

all_known(Parts, Known) :-
    forall(member(X, Parts), is_known(X, Known, _)).

%   The whole of a negation or count, as a verb phrase about X from outside it.
nested_vp(not(_), [], [Literal], X, Number, _, Context, vp(no, Predicate), Known) :-
    \+ is_nested(Literal),
    \+ Literal = relation(_, _, chain([_, _|_], _)),
    agrees(Number, Literal),
    arg(1, Literal, X),
    predicate(Literal, mention, Context, Predicate, Known, _).
nested_vp(Nested, Parts, Literals, X, Number, Depth, Context, vp(Polarity, Predicate), Known) :-
    root(Nested, Parts, Y, Polarity-Determiner, _, _),
    select(relation(X, Y, Name), Literals, Others),
    is_known(X, Known, _),
    Name \= chain([_, _|_], _),
    agrees(Number, relation(X, Y, Name)),
    predicate(relation(X, Y, Name), branch(Determiner, Depth, Others, []), Context, Predicate,
              Known, Final),
    all_known(Parts, Final).

%   The table of states has no plural verbs.
agrees(Number, Literal) :-
    \+ ( Number == plural, Literal = relation(_, _, chain(_, _)) ).

branch(Determiner, Depth, Literals0, Literals, Y, Context, NP, Known0, Known) :-
    (   is_known(Y, Known0, _)
    ->  known(Y, Known0, NP),
        Literals-Known = Literals0-Known0
    ;   tree(Y, Determiner, Depth, Context, NP, Literals0-Known0, Literals-Known)
    ).

%   X, with all that Literals say of it as relative clauses.
tree(X, Determiner, Depth, Context, NP, Literals-Known, Final) :-
    introduce(X, Determiner, Context, NP, Tail, Known, Inside),
    determiner_number(Determiner, Number),
    said_of(X, Number, inner, Context, VPs, Literals-Inside, Final),
    (   VPs == []
    ->  Tail = none
    ;   Tail = that(VPs),
        NP = np(_, new(_, _, _, [], _)),
        ( Depth == outer -> true ; VPs = [_] )
    ).

said_of(X, Number, Depth, Context, VPs, Literals0-Known0, Final) :-
    (   select(Literal, Literals0, Literals1),
        literal_vp(Literal, X, Number, Depth, Context, VP, Literals1-Known0, State),
        % Nothing can follow an open phrase, so it waits until it is the last.
        \+ ( open_vp(VP), State = [_|_]-_ )
    ->  VPs = [VP|More],
        (   open_vp(VP)
        ->  More = [],
            Final = State
        ;   said_of(X, Number, Depth, Context, More, State, Final)
        )
    ;   VPs = [],
        Final = Literals0-Known0
    ).

literal_vp(Literal, X, Number, Depth, Outer, VP, Literals0-Known0, Literals-Known) :-
    (   nested_scope(Literal, Scope)
    ->  free_variables(Literal, Free),
        memberchk(X, Free),
        forall(member(Y, Free), ( memberchk(Y, Known0) ; is_known(Y, Known0, _) )),
        enter(Scope, Outer, Context, Inner),
        Scope = scope(Locals, _),
        include(is_part, Locals, Parts),
        nested_vp(Literal, Parts, Inner, X, Number, Depth, Context, VP, Known0),
        Literals-Known = Literals0-Known0
    ;   arg(1, Literal, X),
        agrees(Number, Literal),
        VP = vp(yes, Predicate),
        predicate(Literal, branch(a, Depth, Literals0, Literals), Outer, Predicate, Known0, Known),
        ignore(Literals = Literals0),
        \+ ( Predicate = chain(_, [step(_, Object), _|_]), open_np(Object) )
    ).
