:- module(hybrid_connectives, [grouped/3, bare_item/2]).
:- encoding(utf8).

/** <module> What "and", "or" and "either" join

A list of clauses is taken apart into units of one verb each: unit(Joint, Level, Either,
Clause), Joint being the word before it. "Either" shows where alternatives begin, and they
end at the next "and". Without it, a mixture has two readings, and Options must choose.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).

%!  grouped(+Joined, +Options, -Clauses) is det.
%
%   Clauses are those of Joined, with any(Branches) for its alternatives. Where Options has
%   grouping(tight), "or" binds more tightly than "and", and with grouping(wide) less so.
%
%   @throws problem(none, mixed_or) where the choice matters and is not made

grouped(Joined, Options, Clauses) :-
    (   member(Item, Joined),
        has_alternative(Item)
    ->  foldl(clause_units, Joined, Listed, []),
        settled(Listed, Units),
        (   forall(member(unit(Joint, _, _, _), Units), Joint \== or)
        ->  maplist(arg(4), Units, Clauses)
        ;   phrase(marked(Marked), Units)
        ->  foldl(choice, Marked, Clauses, [])
        ;   memberchk(grouping(Choice), Options)
        ->  chosen(Choice, Units, Marked),
            foldl(choice, Marked, Clauses, [])
        ;   throw(problem(none, mixed_or))
        )
    ;   maplist(bare_item, Joined, Clauses)
    ).

has_alternative(Item) :-
    (   ( Item = or(_) ; Item = either(_) ; Item = either(_, _) )
    ->  true
    ;   ( Item = comma(Inner) ; Item = also(Inner) )
    ->  has_alternative(Inner)
    ;   Item = says(_, VPs),
        member(VP, VPs),
        has_alternative(VP)
    ).

%!  bare_item(+Item, -Bare) is det.
%
%   Bare is a clause or verb phrase without the marks of how it is joined.

bare_item(Item, Bare) :-
    unmarked(Item, _, _, _, Bare).

unmarked(Item, Joint, Level, Either, Bare) :-
    (   ( Item = or(Inner), Joint = or ; Item = comma(Inner), Joint = comma )
    ->  unmarked(Inner, Joint, Level, Either, Bare)
    ;   Item = also(Inner)
    ->  Level = item,
        unmarked(Inner, Joint, Level, Either, Bare)
    ;   ( Item = either(Inner) ; Item = either(_, Inner) )
    ->  Either = either,
        unmarked(Inner, Joint, Level, Either, Bare)
    ;   Bare = Item,
        ignore(Joint = and)
    ).

clause_units(Item) -->
    { unmarked(Item, Joint, _, Either, Clause) },
    (   { Clause = says(Subject, [First|VPs]) }
    ->  { unmarked(First, _, _, Either, VP), repeated(Subject, Again) },
        [unit(Joint, clause, Either, says(Subject, [VP]))],
        foldl(verb_unit(Again), VPs)
    ;   [unit(Joint, clause, Either, Clause)]
    ).

repeated(np(Ref, Kind), np(Ref, Again)) :-
    ( Kind = scene(_) -> Again = Kind ; Again = again ).

verb_unit(Subject, Item) -->
    { unmarked(Item, Joint, Level, Either, VP), ignore(Level = verb) },
    [unit(Joint, Level, Either, says(Subject, [VP]))].

%   A comma is the "or" that ends its list, and "not a cat or a dog" denies both.
settled([], []).
settled([unit(Said, Level, Either, Clause)|Listed], [unit(Joint, Level, Either, Clause)|Units]) :-
    settled(Listed, Units),
    (   Level == item, Clause = says(_, [vp(no, _)])
    ->  Joint = and
    ;   Said == comma
    ->  ( Units = [unit(or, Level, _, _)|_] -> Joint = or ; Joint = and )
    ;   Joint = Said
    ).

%   Marked is a list of choices, each a list of branches, each a list of clauses.
marked([Branches]) -->
    [unit(_, _, _, First)], alternatives(Others), at_end,
    { Branches = [[First]|Others] }.
marked(Marked) -->
    sequence(Marked).

sequence([]) --> at_end.
sequence([Branches|Marked]) -->
    [unit(and, _, Either, First)],
    (   { Either \== either }
    ->  { Branches = [[First]] }
    ;   conjuncts(More), alternatives([Second|Others]),
        % "Either A and B or C and D" could end before D or after it.
        ( { More == [] } -> [] ; at_end ),
        { Branches = [[First|More], Second|Others] }
    ),
    sequence(Marked).

alternatives([[Clause]|Branches]) --> [unit(or, _, _, Clause)], !, alternatives(Branches).
alternatives([]) --> [].

conjuncts([Clause|Clauses]) --> [unit(and, _, _, Clause)], !, conjuncts(Clauses).
conjuncts([]) --> [].

at_end([], []).

chosen(tight, Units, Marked) :-
    phrase(tight(Marked), Units).
chosen(wide, Units, [Branches]) :-
    phrase(wide(Branches), Units).

tight([[[First]|Others]|Marked]) --> [unit(_, _, _, First)], !, alternatives(Others), tight(Marked).
tight([]) --> [].

wide([[First|More]|Branches]) --> [unit(_, _, _, First)], !, conjuncts(More), wide(Branches).
wide([]) --> [].

%   In "a cup is red or is blue", the cup stands outside the alternatives.
choice(Branches) -->
    (   { Branches = [[Clause]] }
    ->  [Clause]
    ;   { Branches = [[says(Subject, VPs)|More]|Others],
          Subject = np(ref(X, _, _), Kind),
          Kind \= scene(_),
          Kind \== again,
          member(Branch, Others),
          Branch = [says(Again, _)|_],
          Again = np(ref(Y, _, _), again),
          X == Y
        }
    ->  [says(Subject, []), any([[says(Again, VPs)|More]|Others])]
    ;   [any(Branches)]
    ).
