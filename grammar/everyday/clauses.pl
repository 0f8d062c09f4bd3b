:- module(hybrid_everyday_clauses,
          [everyday_clause//1, everyday_elided//4, listing//1, having//1]).
:- encoding(utf8).

/** <module> Everyday wordings: conditions */

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../english').
:- use_module('../lexicon', [common_colour/1]).
:- use_module('../nouns', [noun_kind/2]).
:- use_module('../phrases').
:- use_module('../qualities', [quality_meant/3]).
:- use_module('../referring', [plan_phrases/2]).
:- use_module('../terminals').
:- use_module('../verbs').
:- use_module(movements, [everyday_course//1]).
:- use_module(nouns).
:- use_module(verbs).
:- use_module(words).

%!  everyday_clause(-Clause)// is nondet.

% "There isn't a cat or a dog", "you can see a cat"
everyday_clause(Clause) -->
    one_of([there]), here(Start), ahead(Verb), be(singular, Polarity), here(Rest), maybe([also]),
    contents(Polarity, Number, Clause),
    % What english.pl reads is left to it, or the readings would double with each such clause.
    { \+ ( Clause = says(_, [vp(yes, _)]),
           memberchk(Verb-Number, [is-singular, are-plural]),
           \+ ( Rest = [t(w(Next), _, _, _)|_], memberchk(Next, [also, the]) ),
           \+ stressed_verb(Start, _)
         )
    }.
everyday_clause(Clause) -->
    one_of([we, you]), verb(plural, Polarity, has, have), contents(Polarity, Clause).
% "There exists a cat", "in the photo appears a cat", "in the photo there is a cat"
everyday_clause(Clause) -->
    ( maybe([there]) ; in_image, comma ), one_of([exists, exist, appears, appear]),
    maybe([[to, be]]), contents(yes, Clause).
everyday_clause(Clause) -->
    in_image, comma, ( maybe([there]), be(singular, Polarity) ; seeing(Polarity) ),
    contents(Polarity, Clause).
everyday_clause(Clause) -->
    seeing(Polarity), contents(Polarity, Clause).
% "A cat and a dog are visible", "the wheel is missing"
everyday_clause(Clause) -->
    contents(yes, says(Scene, VPs)), presence(Polarity),
    { ( Polarity == yes -> Own = VPs ; maplist(absent, VPs, Own) ), Clause = says(Scene, Own) }.
% "A cat or a dog is on a sofa"
everyday_clause(group([says(One, [First]), or(says(Other, [Second]))])) -->
    maybe([either]), indefinite_np(One), one_of([or]), indefinite_np(Other),
    twice(First, Second).
% "A cup and a plate have the same colour"
everyday_clause(says(One, [vp(Polarity, related(Name, Other))])) -->
    np(outer, _, closed, One), one_of([and]), np(outer, _, closed, Other), mutual(Polarity, Name).
% "Two squares have the same colour"
everyday_clause(says(One, [vp(yes, related(Name, Other))])) -->
    here(From), one_of([two]), description(plural, Description), here(To), mutual(yes, Name),
    { One = np(ref(_, From, To), new(a, any, Description, [], none)),
      Other = np(ref(_, From, To), new(a, another, Description, [], none))
    }.
% "Three circles are in a row"
everyday_clause(there(np(ref(_, From, To), new(line(N), any, Description, [], none)))) -->
    here(From), maybe([[at, least]]), cardinal(N), description(plural, Description), here(To),
    one_of([are, lie, form]), one_of([[in, a, line], [in, a, row], [a, line], [a, row], aligned]).
everyday_clause(says(Scene, [VP|VPs])) -->
    { the_scene(Scene), VP = vp(Polarity, Predicate) },
    one_of([its]), not(Polarity), complement(singular, Predicate),
    more_verbs(Scene, singular, VP, closed, VPs).
everyday_clause(Clause) -->
    ( one_of([it, this]) ; this_image ), one_of([is]), contents(yes, Clause),
    { Clause = says(_, [vp(_, related(_, np(_, new(a, _, _, _, placed(_, _)))))|_]) }.
everyday_clause(says(Scene, [vp(Polarity, adjective(Word))])) -->
    { the_scene(Scene) }, maybe([the]), one_of([lighting, light]), be(singular, Polarity),
    complement(singular, adjective(Word)), { quality_meant(Word, _, lighting) }.
% "The background is blue or green"
everyday_clause(says(Scene, [VP|VPs])) -->
    { the_scene(Scene), VP = vp(Polarity, background(Word)) },
    maybe([the, its]), one_of([background]), maybe([colour, color]), of_image,
    be(singular, Polarity), maybe([mostly, plain, all]), name(background, Word),
    more_verbs(Scene, singular, VP, closed, VPs).
% "Brightness is below 0.2", "the width of the cup is over 50%"
everyday_clause(says(NP, [vp(Polarity, measure(Name, Op, N))])) -->
    (   { the_scene(NP) }, ( maybe([the, its]) ; ( this_image ; images(singular) ), maybe([is]) ),
        measure(Name), of_image
    ;   one_of([the]), measure(Name), one_of([of]), np(outer, _, closed, NP),
        { \+ ( Name == share, NP = np(_, new(bare, _, _, _, _)) ) }
    ),
    ( be(singular, Polarity) ; { Polarity = yes } ), bounded(Op, N).
everyday_clause(says(Scene, [vp(yes, measure(Name, >=, Low)), AtMost])) -->
    { AtMost = vp(yes, measure(Name, =<, High)) },
    { the_scene(Scene) }, maybe([the, its]), measure(Name), of_image, maybe([is]),
    one_of([between]), quantity(Low), one_of([and]), quantity(High).
% "The share of water is over 0.4", "snow coverage > 30%"
everyday_clause(share(Polarity, Op, N, named(Type))) -->
    maybe([the]),
    (   one_of([share, area, fraction, proportion, amount, percentage]), one_of([of]),
        ( stuff(Type) ; one_of([the]), stuff(Type), { noun_kind(Type, mass) } )
    ;   stuff(Type), one_of([coverage, cover, area, share, fraction])
    ),
    ( be(singular, Polarity) ; { Polarity = yes } ), bounded(Op, N), { N =< 1 }.
% "The door's colour is red", "the cat's on the sofa"
everyday_clause(says(NP, [vp(Polarity, Predicate)])) -->
    possessive(NP),
    (   name(attribute, Attribute), be(singular, Polarity), name(value(Attribute), Value),
        { Predicate = has(property(Attribute, Value)) }
    ;   not(Polarity), place(Name), np(outer, _, _, Other), { Predicate = related(Name, Other) }
    ;   not(Polarity), complement(singular, Predicate)
    ).
everyday_clause(says(NP, [vp(Polarity, has(property(Attribute, Value)))])) -->
    one_of([the]), name(attribute, Attribute), one_of([of]), np(outer, _, closed, NP),
    be(singular, Polarity), name(value(Attribute), Value).
everyday_clause(there(np(ref(_, From, To), new(count(Op, N), any, Description, [], none)))) -->
    maybe([the]),
    (   one_of([[number, of], [count, of], num]),
        here(From), description(plural, Description), here(To)
    ;   here(From), description(plural, Description), here(To), one_of([count])
    ),
    maybe([is]), count_bound(Op, N).
% "Wheels >= 4". A plural is no measure.
everyday_clause(there(np(ref(_, From, To), new(count(Op, N), any, Description, [], none)))) -->
    here(From), description(many, Description), here(To), ahead(Sign),
    { memberchk(Sign, [>, <, =]) }, count_bound(Op, N).
everyday_clause(Clause) --> everyday_course(Clause).
% "Most of the photo is water"
everyday_clause(share(yes, Op, N, named(Type))) -->
    (   threshold(Op), amount(N)
    ;   one_of([most]), { Op-N = (>)-0.5 }
    ;   amount(N), maybe([[or, more]]), { Op = (>=) }
    ),
    maybe([of]), whole, covered_with, stuff(Type).
everyday_clause(share(yes, Op, N, named(Type))) -->
    open_ended(Op, ( amount(N), maybe([of]), whole )), covered_with, stuff(Type).

bounded(Op, N) --> threshold(Op), quantity(N) ; open_ended(Op, quantity(N)).

stressed_verb --> ( [] ; [_] ; [_, _] ), stress.

seeing(Polarity) -->
    one_of([you, we, i, one, it, [the, model], [the, detector]]),
    ( maybe([can]), { Polarity = yes } ; one_of([can, do, does]), not(no), { Polarity = no } ),
    one_of([see, sees, find, finds, detect, detects, spot, spots]).

absent(vp(yes, Predicate), vp(no, Predicate)).
absent(also(VP), Absent) :- absent(VP, Absent).
absent(comma(VP), comma(Absent)) :- absent(VP, Absent).
absent(or(VP), or(Absent)) :- absent(VP, Absent).

of_image --> [].
of_image --> one_of([of]), this_image.

covered_with -->
    one_of([is, are]), maybe([[covered, by], [covered, in], [covered, with], [filled, with],
                              [taken, up, by], [made, of], [made, up, of]]).
covered_with --> one_of([shows, [consists, of]]).

indefinite_np(NP) -->
    new(outer, _, closed, NP),
    { NP = np(_, new(Determiner, _, _, _, _)), memberchk(Determiner, [a, bare]) }.

%   One verb phrase, with a plan of its own for each of two subjects.
twice(First, Second, Tokens, Rest) :-
    vp(outer, singular, _, First, Tokens, Rest),
    once(( vp(outer, singular, _, Second, Tokens, After), After == Rest, \+ First \= Second )).

mutual(Polarity, same(Attribute)) -->
    ( has_or_is(Polarity) ; one_of([share]), { Polarity = yes } ),
    one_of([[the, same]]), name(compared, Attribute).
mutual(Polarity, different(Attribute)) -->
    has_or_is(Polarity), one_of([different]), stuff(Noun),
    { Noun == color -> Attribute = colour ; Attribute = Noun }.
mutual(Polarity, close_to) -->
    be(singular, Polarity),
    (   one_of([[close, together], [side, by, side], adjacent])
    ;   place(close_to), one_of([[each, other]])
    ).

has_or_is(Polarity) --> verb(singular, Polarity, has, have) ; be(singular, Polarity).

presence(Polarity) -->
    (   be(singular, Polarity), maybe([both, all, also]), ( visibly ; in_image ; visibly, in_image )
    ;   ( one_of([is, are]), one_of([missing, absent, gone]), { Polarity = no } ),
        ( [] ; in_image ; one_of([from]), this_image )
    ;   (   verb(singular, Polarity, appears, appear)
        ;   verb(singular, Polarity, exists, exist)
        ;   one_of([can]), not(Polarity), one_of([[be, seen], [be, found]])
        ),
        ( [] ; in_image )
    ).

%!  listing(-Clauses)// is nondet.
%
%   What a scene has or is, with no verb: "roof and door", "dark", "mostly sky".

listing([Clause]) -->
    (   contents(yes, Clause),
        { plan_phrases(Clause, NPs),
          forall(( member(np(_, new(_, _, d(Colours, _, _, _), _, _)), NPs),
                   member(Word, Colours) ),
                 ( common_colour(Word) ; memberchk(Word, [large, big, small]) ))
        }
    ;   { the_scene(Scene), VP = vp(Polarity, adjective(Word)), Clause = says(Scene, [VP|VPs]) },
        not(Polarity), complement(singular, adjective(Word)),
        { quality_meant(Word, _, _), Word \== square },
        more_verbs(Scene, singular, VP, closed, VPs)
    ;   % "Has roof and has door", "not wheel"
        { the_scene(Scene), VP = vp(Polarity, related(contain, NP)) },
        ( one_of([has, contains, shows]), { Polarity = yes } ; one_of([not]), { Polarity = no } ),
        held(_, End, NP), more_verbs(Scene, singular, VP, End, VPs),
        { Clause = says(Scene, [VP|VPs]) }
    ;   { the_scene(Scene), VP = vp(yes, share(_, _, _)), Clause = says(Scene, [VP|VPs]) },
        everyday_complement(singular, Share), { VP = vp(_, Share) },
        more_verbs(Scene, singular, VP, closed, VPs)
    ).

%!  having(-Clauses)// is nondet.
%
%   "With a roof", "without wheels", "showing a cat".

having([Clause]) -->
    (   { Polarity = yes },
        one_of([with, of, containing, showing, having, featuring, depicting, including])
    ;   { Polarity = no }, one_of([without, lacking, missing, [not, containing], [not, showing]])
    ),
    contents(Polarity, Clause).

%   "The" means no more than "a" here: "if the wheel is missing".
contents(Polarity, Clause) --> contents(Polarity, _, Clause).

contents(Polarity, Number, says(Scene, [Item|VPs])) -->
    { the_scene(Scene), VP = vp(Polarity, related(contain, NP)) },
    ( { Item = VP } ; one_of([either]), { Item = either(inside, VP) } ),
    ( held(Number, End, NP) ; mentioned(End, NP) ),
    more_verbs(Scene, singular, VP, End, VPs).

%!  everyday_elided(+Previous, +Joint, -End, -VP)// is nondet.
%
%   VP goes on with the verb of Previous.

everyday_elided(vp(_, related(contain, _)), Joint, End, vp(Polarity, related(contain, NP))) -->
    { Joint \== or },
    ( one_of([not, without]), { Polarity = no } ; one_of([with]), { Polarity = yes } ),
    held(_, End, NP).
everyday_elided(vp(yes, related(contain, _)), _, End, vp(yes, related(contain, NP))) -->
    mentioned(End, NP).
% "No cat or dog", "neither a cat nor a dog", "without a cat, a dog or a bird"
everyday_elided(vp(Polarity, related(contain, Last)), Joint, End, vp(no, related(contain, NP))) -->
    {   Polarity == yes
    ->  Last = np(_, new(no, _, _, _, _)), Joint == or
    ;   Joint == comma
    },
    held(_, End, NP), { NP \= np(_, new(no, _, _, _, _)) }.
% "Does not have a cat and a dog" may deny each, or only both together.
everyday_elided(vp(no, related(contain, _)), and, End, vp(Polarity, related(contain, NP))) -->
    held(_, End, NP),
    { NP = np(_, new(no, _, _, _, _)) -> Polarity = yes ; member(Polarity, [no, yes]) }.
% In "a red circle or square" and "a cup on a plate or a tray", "or" may reach less far.
everyday_elided(vp(yes, related(contain, Last)), or, closed, vp(yes, related(contain, NP))) -->
    { Last = np(_, new(a, any, d([Colour], _, _, _), [], none)) },
    held(_, closed, np(Ref, new(bare, any, d([], Noun, [], []), [], none))),
    { NP = np(Ref, new(a, any, d([Colour], Noun, [], []), [], none)) }.
everyday_elided(vp(yes, related(contain, Last)), or, End, vp(yes, related(contain, NP))) -->
    { Last = np(ref(_, From, To), new(a, any, Description, [], placed(Name, _))) },
    new(outer, _, End, Other),
    { NP = Other ; NP = np(ref(_, From, To), new(a, any, Description, [], placed(Name, Other))) }.
everyday_elided(Previous, Joint, End, VP) -->
    same_verb(Previous, Joint, End, VP).
everyday_elided(vp(Polarity, background(_)), or, closed, vp(Polarity, background(Word))) -->
    name(background, Word).
