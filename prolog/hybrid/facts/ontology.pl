:- module(hybrid_ontology,
          [ scene_part/2,
            scene_frame/2,
            with_frame/2,
            part_value/4,
            relation_source/3,
            related/3,
            relation_bits/3,
            derived_measure/1,
            scene_variable/2,
            class_rule/1,
            concept_rule/1,
            bound_head/3,
            giving_head/2,
            body_literal/3,
            program_term/2
          ]).
:- encoding(utf8).
:- set_prolog_flag(optimise, true).

/** <module> The facts of a scene, and the form of a rule

A scene is scene(Id, Size, Parts, Given).

  - Size is size(Width, Height) or `none`.
  - Parts is a list of part(Index, Box, Attributes). Index counts from 0, Box is
    box(X1, Y1, X2, Y2) or `none`, and Attributes is a list such as
    `[type-square, colour-red]`. The first type is the detected one.
  - Given lists what is stated and not derived:
      - Name-Bits, where bit I*N+J says that the relation Name holds from part I to
        part J of the N parts;
      - chain(States)-Occurrences, each at(I, J, FirstFrame);
      - quality(Attribute)-Word and measure(Measure)-Number, of the whole scene;
      - measures(Measure)-Numbers, with a number or `none` for each part.

A program is a list of rule(Heads, Body), only(Class), ignore(What, Classes) and at
most one otherwise(Class). Heads is a list of Head:Probability, and Body a list of
object/1, type/2, property/3, relation/3, `X \= Y`, `T1 < T2`, `\+ Body`,
count(Variable, Body, Op, N) and these, whose numbers are those of measures.pl:

  - quality(Scene, Value, Attribute)
  - measure(X, Measure, Op, N) and measure(X, Y, Measure, Op, N)
  - or(Bodies)
  - in_line(X, Body, N): at least N of the X for which Body holds lie in a line.
  - more(X, BodyX, Y, BodyY): more X meet BodyX than Y meet BodyY.
*/

:- use_module(library(lists), [member/2]).
:- use_module(geometry).

%!  scene_part(+Scene, ?Part) is nondet.

scene_part(scene(_, _, Parts, _), Part) :-
    member(Part, Parts).

%!  scene_frame(+Scene, -Frame) is det.
%
%   Frame is the box of the whole image: its size, or else the extent of its parts.

scene_frame(scene(_, Size, Parts, _), Frame) :-
    (   Size = size(Width, Height)
    ->  Frame = box(0, 0, Width, Height)
    ;   Size = extent(Known)
    ->  Frame = Known
    ;   extent(Parts, none, Frame)
    ).

%!  with_frame(+Scene0, -Scene) is det.
%
%   Scene is Scene0, in a form whose frame is quick to look up many times.

with_frame(scene(Id, Size0, Parts, Given), scene(Id, Size, Parts, Given)) :-
    (   Size0 == none
    ->  extent(Parts, none, Frame),
        Size = extent(Frame)
    ;   Size = Size0
    ).

extent([], Frame, Frame).
extent([part(_, Box, _)|Parts], Frame0, Frame) :-
    (   Box = box(A1, B1, C1, D1),
        Frame0 = box(A0, B0, C0, D0)
    ->  A is min(A0, A1), B is min(B0, B1), C is max(C0, C1), D is max(D0, D1),
        Frame1 = box(A, B, C, D)
    ;   Box == none
    ->  Frame1 = Frame0
    ;   Frame1 = Box
    ),
    extent(Parts, Frame1, Frame).

%!  part_value(+Scene, +Part, ?Attribute, ?Value) is nondet.
%
%   Part has Value for Attribute. A position that is not stated comes from the box.

part_value(_, part(_, _, Attributes), Attribute, Value) :-
    member(Attribute-Value, Attributes).
part_value(Scene, part(_, Box, Attributes), position, Where) :-
    \+ memberchk(position-_, Attributes),
    scene_frame(Scene, Frame),
    box_position(Where, Box, Frame).

%!  relation_source(+Scene, +Name, -Source) is semidet.
%
%   Source is what related/3 needs to test Name on any pair of Scene's parts.
%   Fails where Name is sure to hold for none.

relation_source(Scene, Name, Source) :-
    Scene = scene(_, _, Parts, Given),
    (   atom(Name)
    ->  (   memberchk(Name-Bits, Given)
        ->  Bits > 0,
            length(Parts, Count),
            (   irreflexive(Name)
            ->  Source = apart(bits(Bits, Count))
            ;   Source = bits(Bits, Count)
            )
        ;   Source = boxes(Name)
        )
    ;   Name = chain(States, Start)
    ->  memberchk(chain(States)-Occurrences, Given),
        Source = occurrences(Occurrences, Start)
    ;   Name = same(Attribute)
    ->  Source = same(Attribute, Scene)
    ;   Name = different(Attribute),
        Source = different(Attribute, Scene)
    ).

%!  related(+Source, +Subject, +Object) is nondet.
%
%   Parts are alike when they share a value, and differ when each has one and
%   they share none. Of their types, only the detected one counts.

related(boxes(Name), part(I, Box1, _), part(J, Box2, _)) :-
    I \== J,
    box_relation(Name, Box1, Box2).
related(apart(Source), Subject, Object) :-
    \+ ( arg(1, Subject, Index), arg(1, Object, Index) ),
    related(Source, Subject, Object).
related(bits(Bits, Count), part(I, _, _), part(J, _, _)) :-
    getbit(Bits, I * Count + J) =:= 1.
related(occurrences(Occurrences, Start), part(I, _, _), part(J, _, _)) :-
    member(at(I, J, Start), Occurrences).
related(same(Attribute, Scene), Subject, Object) :-
    compared_value(Attribute, Scene, Subject, Value),
    compared_value(Attribute, Scene, Object, Other),
    Value == Other,
    !.
related(different(Attribute, Scene), Subject, Object) :-
    compared_value(Attribute, Scene, Subject, _),
    compared_value(Attribute, Scene, Object, _),
    !,
    \+ related(same(Attribute, Scene), Subject, Object).

compared_value(type, _, part(_, _, Attributes), Type) :-
    !,
    memberchk(type-Type, Attributes).
compared_value(Attribute, Scene, Part, Value) :-
    part_value(Scene, Part, Attribute, Value).

%!  relation_bits(+Scene, +Name, -Bits) is det.
%
%   Bits holds all of the relation Name, as in a scene's Given.

relation_bits(Scene, Name, Bits) :-
    Scene = scene(_, _, Parts, _),
    length(Parts, Count),
    (   relation_source(Scene, Name, Source)
    ->  (   Source = boxes(Name),
            ranked(Parts, Name, Ranked)
        ->  keysort(Ranked, Ascending),
            ranked_rows(Ascending, [], Name, Count, 0, Bits)
        ;   rows(Parts, Parts, Source, Count, Bits)
        )
    ;   Bits = 0
    ).

ranked([], _, []).
ranked([Part|Parts], Name, [Rank-Part|Ranked]) :-
    Part = part(_, Box, _),
    box_rank(Name, Box, Rank),
    ranked(Parts, Name, Ranked).

%   Parts of one rank have the same Higher ones.
ranked_rows([], _, _, _, Bits, Bits).
ranked_rows([Rank-part(I, Box, _)|Ranked], Higher0, Name, Count, Bits0, Bits) :-
    (   Higher0 = Same-Higher,
        Same == Rank
    ->  true
    ;   above(Ranked, Rank, Higher)
    ),
    box_row(Higher, Name, Box, 0, Row),
    (   Row == 0
    ->  Bits1 = Bits0
    ;   Bits1 is Bits0 \/ Row << (I * Count)
    ),
    ranked_rows(Ranked, Rank-Higher, Name, Count, Bits1, Bits).

above([Same-_|Ranked], Rank, Higher) :-
    Same == Rank,
    !,
    above(Ranked, Rank, Higher).
above(Higher, _, Higher).

box_row([], _, _, Row, Row).
box_row([_-part(J, Other, _)|Ranked], Name, Box, Row0, Row) :-
    (   box_relation(Name, Box, Other)
    ->  Row1 is Row0 \/ 1 << J
    ;   Row1 = Row0
    ),
    box_row(Ranked, Name, Box, Row1, Row).

rows([], _, _, _, 0).
rows([Subject|Subjects], Parts, Source, Count, Bits) :-
    row(Parts, Subject, Source, 0, Row),
    rows(Subjects, Parts, Source, Count, Rest),
    Bits is Rest << Count \/ Row.

row([], _, _, Row, Row).
row([Object|Objects], Subject, Source, Row0, Row) :-
    (   related(Source, Subject, Object)
    ->  Object = part(J, _, _),
        Row1 is Row0 \/ 1 << J
    ;   Row1 = Row0
    ),
    row(Objects, Subject, Source, Row1, Row).

%!  scene_variable(+Rule, -Scene) is semidet.
%
%   Rule gives or vetoes a class of Scene: its body only says what Scene contains.

scene_variable(rule(Heads, Body), Scene) :-
    Heads = [First:_|_],
    arg(1, First, Scene),
    forall(member(Head:_, Heads), (functor(Head, _, 2), arg(1, Head, X), X == Scene)),
    \+ ( body_literal(Body, _, Literal), describes(Literal, Described), Described == Scene ).

describes(type(X, _), X).
describes(property(X, _, _), X).
describes(relation(_, Y, _), Y).
describes(relation(X, _, Name), X) :- Name \== contain.
describes(measure(X, Measure, _, _), X) :- derived_measure(Measure).
describes(measure(X, _, _, _, _), X).
describes(measure(_, Y, _, _, _), Y).

%!  derived_measure(?Name) is nondet.
%
%   Name is a number that any part with a box has, and that no scene has.

derived_measure(share).
derived_measure(width).
derived_measure(height).
derived_measure(aspect).

%!  class_rule(+Statement) is semidet.
%!  concept_rule(+Statement) is semidet.
%
%   A rule is about the scene's class, or else defines a type or relation of parts.

class_rule(Statement) :-
    scene_variable(Statement, _).

concept_rule(Statement) :-
    Statement = rule(_, _),
    \+ class_rule(Statement).

%!  bound_head(?Head, ?Bound, ?Class) is nondet.
%
%   Head says that the action Class `starts` or `ends`.

bound_head(starts(_, Class), starts, Class).
bound_head(ends(_, Class), ends, Class).

%!  giving_head(?Head, ?Class) is nondet.
%
%   Head gives a whole scene Class. A video in which an action starts has that action.

giving_head(type(_, Class), Class).
giving_head(starts(_, Class), Class).

%!  body_literal(+Body, ?Sign, -Literal) is nondet.
%
%   Literal is a plain literal of Body, at any depth. Sign is `negative` under a
%   negation or a count, and `positive` elsewhere.

body_literal(Body, Sign, Literal) :-
    member(Item, Body),
    (   Item = or(Bodies)
    ->  member(Inner, Bodies),
        body_literal(Inner, Sign, Literal)
    ;   counted_bodies(Item, Bodies)
    ->  Sign = negative,
        member(Inner, Bodies),
        body_literal(Inner, _, Literal)
    ;   Sign = positive,
        Literal = Item
    ).

counted_bodies(\+ Body, [Body]).
counted_bodies(count(_, Body, _, _), [Body]).
counted_bodies(in_line(_, Body, _), [Body]).
counted_bodies(more(_, Many, _, Few), [Many, Few]).

%!  program_term(+Program, -Text:string) is det.
%
%   Text reads back as Program, whatever operators are defined.

program_term(Program, Text) :-
    copy_term(Program, Named),
    numbervars(Named, 0, _),
    % The reader refuses the \x escape of a character that starts like a surrogate.
    Options = [quoted(true), ignore_ops(true), numbervars(true), character_escapes_unicode(true)],
    format(string(Text), "~W", [Named, Options]).
