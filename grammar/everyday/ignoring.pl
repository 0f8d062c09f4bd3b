:- module(hybrid_everyday_ignoring, [ignoring//1, everyday_thing//1, regardless//1]).
:- encoding(utf8).

/** <module> Everyday wordings: what does not matter */

:- use_module(library(apply), [maplist/3]).
:- use_module(library(lists), [member/2]).
:- use_module('../english').
:- use_module('../phrases').
:- use_module('../qualities').
:- use_module('../terminals').
:- use_module('../verbs').
:- use_module(conclusions, [bare_class//1, order//1]).
:- use_module(nouns, [in_image//0, visibly//0]).
:- use_module(verbs, [stuff//1]).
:- use_module(words).

%!  ignoring(-Plan)// is nondet.

ignoring(ignore(remark, Things, Classes)) -->
    ( for_classes(Classes), comma ; [] ), dismissal(Things, Classes),
    maybe([completely, entirely, altogether, [at, all], either, too, here]),
    ( { var(Classes) }, comma, for_classes(Classes) ; [] ),
    { ignore(Classes = []) }.
ignoring(ignore(remark, [Thing], [])) -->
    one_of([if, when]), one_of([[there, is], [there, are], [you, see]]), thing(Thing),
    comma, maybe([then, just]), one_of([ignore, disregard]), one_of([it, them]).

% "A house can be any colour", "a dog is a dog whatever the background"
ignoring(ignore(remark, [Thing], [Class])) -->
    a_class(Class),
    (   one_of([can, may]), one_of([be, have, [be, of], [be, in], [be, on]]), one_of([any]),
        aspect(Thing)
    ;   one_of([is, are]), maybe([still]), a_class(Class), comma, regardless(Thing)
    ).
% "Focus on the dog, not the background"
ignoring(ignore(remark, Things, [])) -->
    heed, maybe([the]), [t(w(_), variant, _, _)], comma,
    one_of([not, [and, not], [not, on], [not, at], [instead, of], [rather, than]]),
    things(Things, []).

% "A wolf does not need snow", "Flowers alone do not make it a bee". These say less than that
% the thing does not matter, so that is offered, for the class or for all.
ignoring(ignore(remark, Things, Classes)) -->
    { member(Classes, [[Class], []]) },
    (   a_class(Class), one_of([[does, not], [do, not]]), one_of([need, require]),
        things(Things, [Class])
    ;   things(Things, [Class]), one_of([alone, [by, itself], [on, its, own]]),
        one_of([[does, not], [do, not]]), one_of([[make, it], mean, [mean, it, is]]), a_class(Class)
    ;   one_of([it]), one_of([can, may, could]), maybe([still]), one_of([be]), a_class(Class),
        maybe([even]), one_of([without]), things(Things, [Class])
    ;   if_word, presence, things(Things, [Class]), comma, maybe([then]),
        ( one_of([it, that, this]) ; this_image ), need_not, a_class(Class)
    ;   ( maybe([a, an, all, the]), images(_), one_of([with]) ; [] ),
        things(Things, [Class]), need_not, a_class(Class)
    ;   order(no), maybe([it]), a_class(Class), one_of([just, only]), one_of([because]),
        one_of([of, [there, is], [there, are]]), things(Things, [Class])
    ).

presence --> one_of([[there, is], [there, are], [you, see]]).
presence --> ( one_of([it]) ; this_image ), one_of([has, contains, shows]).

% These deny that the class follows, and do not rule it out.
need_not -->
    one_of([is, are]), one_of([not]),
    one_of([necessarily, always, automatically, just, only, simply]).
need_not --> one_of([[need, not, be], [does, not, have, to, be], [do, not, have, to, be]]).
need_not -->
    one_of([[does, not], [do, not]]), maybe([necessarily, always, automatically]),
    one_of([mean, imply, [make, it], [mean, it, is], [mean, that, it, is]]).

dismissal(Things, Classes) -->
    ( [] ; agent, ( [] ; modal(yes) ) ), maybe([always, completely]), overlook,
    things(Things, Classes), purpose.
dismissal(Things, Classes) -->
    forbidding, heed, things(Things, Classes), purpose.
dismissal(Things, Classes) -->
    forbidding, one_of([base]), the_answer, one_of([on]), things(Things, Classes).
dismissal(Things, Classes) -->
    one_of([treat, consider, regard]), things(Things, Classes), maybe([as]), negligible.
dismissal(Things, Classes) -->
    things(Things, Classes), one_of([:, =, -]),
    ( negligible ; one_of([ignore, ignored, [do, not, care]]) ).
dismissal(Things, Classes) -->
    forbidding, one_of([take]), things(Things, Classes),
    one_of([[into, account], [into, consideration]]).
dismissal(Things, Classes) -->
    ( [] ; agent, ( [] ; modal(yes) ) ), one_of([stop, avoid, quit]),
    one_of([using, considering, [looking, at], [relying, on], [depending, on], [focusing, on],
            [paying, attention, to]]),
    things(Things, Classes), purpose.
dismissal(Things, Classes) -->
    forbidding, one_of([let]), things(Things, Classes), influence, the_answer.
dismissal(Things, Classes) -->
    the_answer, modal(yes), one_of([[be, the, same], [stay, the, same]]),
    one_of([[regardless, of], [irrespective, of], whatever, [no, matter]]), things(Things, Classes).
dismissal(Things, Classes) --> things(Things, Classes), ( [] ; stress ), unimportant.
dismissal(Things, Classes) --> one_of([it]), ( [] ; stress ), unimportant, things(Things, Classes).
dismissal(Things, Classes) -->
    one_of([neither]), things(Things, Classes), ( [] ; modal(yes) ), important.

agent --> one_of([i, we, you, it]).
agent --> decider.
agent --> wish(yes), ( one_of([it, you]) ; decider ), one_of([to]).
agent --> one_of([make, have, teach, tell, get]), ( one_of([it]) ; decider ), maybe([to]).

decider -->
    maybe([the, your, my, our]),
    one_of([ model, classifier, network, prediction, predictions, answer, answers, decision,
             decisions, result, results, output, outputs, classification, class, label ]).

overlook -->
    one_of([remove, drop, break]), maybe([the, its, any]),
    one_of([[dependence, on], [dependency, on], [reliance, on]]).
overlook -->
    one_of([ ignore, ignores, disregard, overlook, discount, forget, [forget, about], [never, mind],
             discard, neglect, [no, matter], [is, independent, of], [is, invariant, to],
             [pay, no, attention, to], [take, no, notice, of], [be, invariant, to],
             [be, robust, to], [be, robust, against],
             [be, insensitive, to], [be, blind, to], [be, independent, of], [invariant, to] ]).

forbidding --> ( [] ; agent ), ( one_of([[do, not], [does, not], never, not]) ; modal(no) ).
forbidding --> wish(no), ( one_of([it, you]) ; decider ), one_of([to]).

heed -->
    one_of([ use, consider, [look, at], [rely, on], [depend, on], [focus, on], [care, about],
             [worry, about], [pay, attention, to], [pay, any, attention, to],
             [go, by], [judge, by], [react, to], [key, on],
             [take, into, account], [be, based, on], [change, with], care, learn, [be, using],
             [be, looking, at], [be, relying, on], [be, sensitive, to] ]).
heed -->
    one_of([be, get]), one_of([affected, influenced, fooled, distracted, confused, misled, biased]),
    one_of([by]).

purpose --> maybe([[as, a, cue], [as, a, feature], [as, evidence]]).
purpose -->
    one_of([to, when, for, in]),
    (   one_of([decide, deciding, classify, classifying, predict, predicting]),
        ( [] ; images(plural) ; this_image )
    ;   maybe([make, making]), maybe([a, the, your, its]),
        one_of([prediction, predictions, decision, decisions, classification])
    ).

unimportant -->
    ( one_of([[does, not], [do, not], never]) ; modal(no) ), maybe([really]),
    important.
unimportant -->
    maybe([is, are]), maybe([completely, totally, just, only]),
    negligible, ( [] ; one_of([to, for]), the_answer ).
unimportant --> one_of([means, mean, says, say, [tells, you], [tells, us]]), one_of([nothing]).
unimportant -->
    ( modal(yes), one_of([be]) ; one_of([[can, be], [is, to, be]]) ),
    one_of([ignored, disregarded, irrelevant]).
unimportant -->
    ( [] ; modal(yes) ),
    (   one_of([makes, make]), one_of([[no, difference]])
    ;   one_of([plays, play]), one_of([[no, role], [no, part]])
    ;   ( one_of([[has, no], [have, no]]) ; one_of([is, are]), one_of([without, [of, no]]) ),
        one_of([effect, influence, bearing, impact, importance, relevance]),
        ( [] ; one_of([on]), the_answer )
    ;   one_of([has, have]), one_of([[nothing, to, do, with]]), the_answer
    ).

negligible --> one_of([irrelevant, unimportant, meaningless, unrelated]).
negligible -->
    maybe([a]),
    (   one_of([distraction, distractor, shortcut, confound, confounder, [red, herring]])
    ;   one_of([spurious, irrelevant]), maybe([feature, features, cue, correlation])
    ).
negligible -->
    one_of([not]), one_of([important, relevant, related, [a, factor], [a, cue], [a, feature]]).

important -->
    (   one_of([matter, matters, count, counts, [make, a, difference], [make, any, difference],
                [play, a, role]])
    ;   influence, the_answer
    ;   one_of([be, is, are]), one_of([used, considered, relevant, important, [a, factor],
                                       [taken, into, account]])
    ).

influence --> one_of([affect, affects, change, influence, alter, determine, decide]).

the_answer --> one_of([it, anything]).
the_answer -->
    one_of([the, your, its]),
    one_of([ answer, prediction, predictions, class, label, result, decision, model, outcome,
             output, classification ]).

%!  regardless(-Thing)// is nondet.

regardless(Thing) -->
    one_of([[regardless, of], [irrespective, of], [no, matter], whatever]), thing(Thing),
    maybe([is]).

for_classes([Class|Classes]) -->
    (   one_of([for, [in, the, case, of]])
    ;   one_of([when, for]), one_of([classifying, predicting, recognising, recognizing,
                                     identifying, detecting])
    ;   one_of([when, in, for, to]), maybe([deciding, judging]), one_of([whether, if]),
        ( one_of([it, something]) ; this_image ), one_of([is])
    ),
    a_class(Class), more_classes(Classes).

more_classes([]) --> [].
more_classes([Class|Classes]) -->
    ( joint(item, _) ; one_of([vs, versus]) ), a_class(Class), more_classes(Classes).

a_class(Class) --> maybe([a, an, [the, class], class]), bare_class(Class), ( [] ; images(_) ).
a_class(Class) --> one_of([the]), bare_class(Class), one_of([class]).

% "Blur/noise"
things(Things, _) -->
    [t(w(Word), variant, _, _)],
    { nonvar(Word), atomic_list_concat([One, Two|More], /, Word),
      maplist(aspect_named, [One, Two|More], Things) }.
things([Thing|Things], Classes) -->
    thing(Thing),
    (   { Things = [] }
    ;   joint(item, _), things(Things, Classes)
    ;   % "The colour of a house"
        { Thing \= type(_), Things = [], var(Classes), Classes = [Class] },
        one_of([of]), maybe([a, an, the]), bare_class(Class),
        { Class = named(Name), \+ memberchk(Name, [frame, background]) }
    ).

aspect_named(Word, What) :-
    aspect_words(What, _, Word).

%!  everyday_thing(-What)// is nondet.

everyday_thing(What) -->
    maybe([the, any, all, its, [all, the], [changes, in], [differences, in]]),
    ( [] ; images(singular), maybe([is]) ; one_of([overall, object, jpeg, jpg]) ),
    aspect(What), maybe([level, levels, conditions, artefacts, artifacts]),
    (   []
    ;   in_image
    ;   one_of([of]), ( this_image ; maybe([the]), one_of([things, objects, [an, object]]) )
    ).
everyday_thing(type(Type)) -->
    maybe([[the, presence, of]]), maybe([the, a, an, any, all, [all, the]]), stuff(Type),
    { \+ aspect_words(_, _, Type) }, ( [] ; in_image ).
everyday_thing(background) -->
    one_of([[what, is], [whatever, is], anything, everything]), one_of([[in, the, background]]).
everyday_thing(position) -->
    one_of([where]), one_of([things, objects, [the, objects], it, anything, [the, object]]),
    one_of([is, are]), maybe([located, placed]), ( [] ; in_image ).
everyday_thing(colour) -->
    one_of([what, which]), one_of([colour, color]), one_of([it, things, anything, [the, object]]),
    one_of([is, are]).
everyday_thing(What) -->
    one_of([what, which]),
    (   one_of([is, are]), one_of([the]), aspect(What)
    ;   one_of([the]), aspect(What), one_of([is, are])
    ).
everyday_thing(quality(Name)) -->
    one_of([how]), quality(Name), ( this_image ; one_of([it]) ), one_of([is]).
everyday_thing(What) -->
    one_of([whether, if, [whether, or, not]]),
    (   ( this_image ; one_of([it]) ), one_of([is]), quality(Name),
        ( [] ; one_of([or]), quality(Name) ), { What = quality(Name) }
    ;   one_of([[there, is], [there, are]]), maybe([a, an, any]), stuff(Type), { What = type(Type) }
    ;   maybe([a, an, the]), stuff(Type), one_of([is, are]), visibly, { What = type(Type) }
    ),
    maybe([[or, not]]).

aspect(What) --> [t(w(Word), variant, _, _)], { nonvar(Word), aspect_words(What, _, Word) }.
aspect(quality(blockiness)) --> one_of([jpeg, jpg]), one_of([artefacts, artifacts]).
aspect(quality(greenness)) --> one_of([[green, tint]]).
aspect(quality(warmth)) --> one_of([[white, balance], [colour, cast], [color, cast]]).
aspect(quality(shape)) --> one_of([[aspect, ratio]]).
aspect(quality(resolution)) --> one_of([[image, size]]).

quality(Name) -->
    complement(singular, adjective(Word)),
    { quality_meant(Word, _, Attribute),
      member(Attribute-Name, [ focus-sharpness, lighting-brightness, palette-saturation,
                               grain-noise, compression-blockiness, shape-shape ])
    }.
