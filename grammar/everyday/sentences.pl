:- module(hybrid_everyday_sentences, [everyday_sentence//1]).
:- encoding(utf8).

/** <module> Everyday wordings: where a sentence puts its conditions and its conclusion */

:- use_module(library(lists), [append/3]).
:- use_module('../english').
:- use_module('../movements', [movement//3]).
:- use_module('../phrases').
:- use_module('../qualities', [quality_meant/3]).
:- use_module('../terminals').
:- use_module('../verbs').
:- use_module(asides).
:- use_module(clauses).
:- use_module(conclusions).
:- use_module(ignoring).
:- use_module(movements, [everyday_bound//1]).
:- use_module(words).

%!  everyday_sentence(-Plan)// is nondet.

everyday_sentence(Plan) -->
    opening, ( rule(Plan) ; statement(Plan) ; ignoring(Plan) ; everyday_bound(Plan) ), parting.

% "If there's a roof, it's a house", "With no wheels it is not a car"
rule(if(All, Heads)) -->
    ( if_word, conditions(Clauses) ; having(Clauses) ),
    consequence(Heads), exception(Clauses, All).
% "If dark reject", "if no roof never house". After any other noun, the class could be part of it.
rule(if(Clauses, [Head])) -->
    if_word, conditions(Clauses),
    (   ahead(never), short_heads([Head]), { Head = head(_, vp(no, _), _) }
    ;   { Clauses = [says(_, [vp(_, adjective(_))])] }, verdict(Head)
    ).
% "Then it is a house and not a car", "then it is not a cat or a dog"
rule(both(if(Clauses, [First]), if(Clauses, [Second]))) -->
    (   if_word, conditions(Clauses), consequence([First])
    ;   kind_of_image(yes, Clauses), { Clauses \== [] }, comma, classed(yes, First)
    ),
    { First = head(_, vp(Polarity, _), _) },
    (   ( comma, one_of([and, but]) ; one_of([',']) ), one_of([not])
    ;   { Polarity == no }, one_of([or, nor])
    ),
    concluded(no, Second).
% "Regardless of the background" may only insist, or ask for a repair as well.
rule(both(if(Clauses, Heads), ignore(remark, [Thing], []))) -->
    if_word, conditions(Clauses), consequence(Heads), comma, regardless(Thing).
rule(if([denied(Clauses)], Heads)) -->
    one_of([unless]), conditions(Clauses), consequence(Heads).
% "It is a house if there is a roof"
rule(Plan) -->
    ( heads(Heads) ; short_heads(Heads) ), comma, reason(Heads, Plan).
% "Photos with a roof are houses", "Label images with a roof as houses"
rule(if(All, [Head])) -->
    kind_of_image(Polarity, Clauses), { Clauses \== [] }, comma, classed(Polarity, Head),
    further(Clauses, All).
rule(Plan) -->
    ( kind_of_image(Polarity, []) ; one_of([something]), { Polarity = yes } ),
    classed(Polarity, Head), comma, reason([Head], Plan).
rule(if(All, [Head])) -->
    order(Polarity), kind_of_image(yes, Clauses), { Clauses \== [] }, maybe([as]),
    concluded(Polarity, Head), further(Clauses, All).
% "I want photos with a boat to be beaches", "Give the label beach to photos with a boat"
rule(if(All, [Head])) -->
    wish(Polarity), kind_of_image(yes, Clauses), { Clauses \== [] }, to_be(Polarity, Head),
    further(Clauses, All).
rule(if(All, [Head])) -->
    order(Polarity), concluded(Polarity, Head), one_of([to, on]), kind_of_image(yes, Clauses),
    { Clauses \== [] }, further(Clauses, All).
rule(if(All, [Head])) -->
    one_of([put, place, sort, file, map, send, assign]), kind_of_image(yes, Clauses),
    { Clauses \== [] }, into, concluded(yes, Head), further(Clauses, All).
rule(if(All, [Head])) -->
    verdict(Head), kind_of_image(yes, Clauses), { Clauses \== [] }, further(Clauses, All).
rule(Plan) -->
    one_of([only]), kind_of_image(yes, Clauses), { Clauses \== [] }, classed(yes, Head),
    { necessary(Clauses, Head, Plan) }.
% "It is only a beach if there is sand"
rule(Plan) -->
    ( one_of([[it, is], its]) ; this_image, one_of([is]) ), one_of([only]), concluded(yes, Head),
    if_word, conditions(Clauses), { necessary(Clauses, Head, Plan) }.
rule(Plan) -->
    one_of([only]), order(yes), maybe([it]), concluded(yes, Head), if_word, conditions(Clauses),
    { necessary(Clauses, Head, Plan) }.
% "It can only be a bee if there is a bee", "To be a house, it has to have a roof"
rule(if([denied(Clauses)], [Head])) -->
    ( one_of([it]) ; this_image ), one_of([[can, only], [may, only]]), one_of([be]),
    concluded(no, Head), if_word, conditions(Clauses).
rule(if([denied(Clauses)], [Head])) -->
    ( maybe([[in, order]]) ; one_of([for]), any_image ), to_be(no, Head), comma,
    (   any_image, requirement, listing(Clauses)
    ;   one_of([there]), modal(yes), one_of([be]), listing(Clauses)
    ).
% "A wheel is needed for a car", "No door rules out a house"
rule(if([denied(Clauses)], [Head])) -->
    one_of([[it, takes], [you, need]]), listing(Clauses), to_be(no, Head).
rule(if([denied(Clauses)], [Head])) -->
    listing(Clauses), one_of([is, are]), one_of([required, needed, necessary, mandatory]),
    ( one_of([for]), concluded(no, Head) ; to_be(no, Head) ).
rule(if(Clauses, [Head])) -->
    sign(Clauses), one_of([[rules, out], [rule, out], excludes, exclude]), concluded(no, Head).
% "A roof means a house", "Roof and door => house"
rule(if(All, Heads)) -->
    sign(Clauses), means, ( heads(Heads) ; short_heads(Heads) ), exception(Clauses, All).
% "Watermark? Reject.", "No wheels, no car"
rule(if(Clauses, Heads)) -->
    sign(Clauses), one_of([?]), maybe([then]), ( heads(Heads) ; short_heads(Heads) ).
rule(if(Clauses, [Head])) -->
    ahead(no), listing(Clauses), one_of([[',', no]]), concluded(no, Head).
% "Cat on sofa: pet". With one noun on each side, either could be the class.
rule(if(Clauses, Heads)) -->
    listing(Clauses), one_of([:]), { \+ one_thing(Clauses) }, short_heads(Heads).
% "A bag that is still for a minute is abandoned"
rule(if(Clauses, [Head])) -->
    new(outer, _, open, NP),
    { NP = np(_, new(a, _, _, _, that([vp(_, chain(_, _))|_]))), Clauses = [there(NP)] },
    classed(yes, Head).
% "A car entering a space is parking"
rule(if([says(NP, [VP])], [Head])) -->
    new(outer, _, closed, NP), movement(outer, closed, VP), classed(yes, Head).
% "A triangle on a square is a house". With one noun, "a cup is red" would be a rule too.
rule(if(Clauses, [Head])) -->
    listing(Clauses), { \+ one_thing(Clauses) }, kind_of(Head).
% "A house is an image with a roof", "A car must have a wheel"
rule(Plan) -->
    maybe([a, an, all, every, any]), bare_class(Class), trait(Class, Plan).

sign(Clauses) -->
    maybe([[the, presence, of], [presence, of], having, seeing]), listing(Clauses).
sign([denied(Clauses)]) -->
    maybe([the, a]), one_of([[absence, of], [lack, of]]), listing(Clauses).
sign(Clauses) --> clauses(Clauses).

any_image --> one_of([it, something]) ; this_image ; maybe([a, an]), images(_).

requirement -->
    ( modal(yes) ; one_of([always]) ), one_of([have, has, contain, contains, show, shows]).
requirement --> one_of([needs, need, requires, require]).

conditions(Clauses) --> clauses(Clauses) ; listing(Clauses).

consequence(Heads) -->
    comma, ( [] ; one_of([then, than, so, :, -]), comma ; arrow ), ( [] ; stress ), heads(Heads).
consequence(Heads) -->
    ( comma, ( one_of([then, than]), comma ; arrow ) ; one_of([',', :]) ), short_heads(Heads).

arrow --> one_of([[-, >], ['--', >], [=, >], '→', '⇒']).

means --> arrow ; one_of([=]) ; comma, one_of([so, therefore]).
means -->
    one_of([means, mean, implies, imply, indicates, indicate, [makes, it], [make, it]]),
    maybe([that]).

reason(Heads, if(All, Heads)) -->
    ( if_word, conditions(Clauses) ; having(Clauses) ), exception(Clauses, All).
reason(Heads, if(Clauses, Heads)) -->
    one_of([for]), kind_of_image(yes, Clauses), { Clauses \== [] }.
reason(Heads, if([denied(Clauses)], Heads)) -->
    one_of([unless]), conditions(Clauses).
reason([Head], both(if(Clauses, [Head]), only(Class))) -->
    one_of([iff, [if, and, only, if], [exactly, when], [when, and, only, when]]),
    conditions(Clauses),
    { Head = head(_, vp(yes, Class), _) }.
reason([Head], Plan) -->
    one_of([only]), if_word, conditions(Clauses), { necessary(Clauses, Head, Plan) }.

%   "Only if" may just rule the class out elsewhere, or give it as well.
necessary(Clauses, head(NP, vp(yes, Class), P), Plan) :-
    (   Plan = if([denied(Clauses)], [head(NP, vp(no, Class), P)])
    ;   Plan = both(if(Clauses, [head(NP, vp(yes, Class), P)]), only(Class))
    ).

exception(Clauses, Clauses) --> [].
% A rule holds whatever else is so.
exception(Clauses, Clauses) -->
    comma, ( one_of([even]), ( one_of([if, when]), conditions(_) ; having(_) ) ; regardless(_) ).
exception(Clauses, [group(Clauses), denied(Others)]) -->
    comma, one_of([unless, [except, when], [except, if], [but, not, if], [but, not, when]]),
    conditions(Others).

further(Clauses, All) --> exception(Clauses, All).
further(Clauses, [group(Clauses), group(More)]) --> comma, if_word, conditions(More).

one_thing([says(_, [vp(_, related(_, np(_, Kind)))|More])]) :-
    (   Kind = new(_, _, d([], object, _, _), _, _)
    ->  true
    ;   More == [],
        \+ ( Kind = new(_, _, _, _, Tail), ( Tail = placed(_, _) ; Tail = that(_) ) )
    ).

%   kind_of_image(-Polarity, -Clauses)//: "dark photos with a cat", "no image with a road"
kind_of_image(Polarity, Clauses) -->
    (   { Polarity = yes }, maybe([a, an, any, all, every, each, the, [all, the], those])
    ;   { Polarity = no }, one_of([no])
    ),
    image_qualities(Before), images(Number), restriction(Number, After),
    { ( Before == [] ; After == [] ) -> append(Before, After, Clauses)
    ; Clauses = [group(Before), group(After)]
    }.
kind_of_image(Polarity, Clauses) -->
    (   { Polarity = yes }, one_of([anything, everything, something, whatever, those])
    ;   { Polarity = no }, one_of([nothing])
    ),
    ( restriction(singular, Clauses) ; image_qualities(Clauses) ),
    { Clauses \== [] }.

image_qualities([]) --> [].
image_qualities([says(Scene, [VP|VPs])]) -->
    { the_scene(Scene) }, image_quality(VP), more_qualities(VPs).

more_qualities([]) --> [].
more_qualities([Item|VPs]) -->
    ( { Item = VP }, maybe([and, ',']) ; { Item = or(VP) }, one_of([or]) ),
    image_quality(VP), more_qualities(VPs).

image_quality(vp(yes, adjective(Word))) -->
    complement(singular, adjective(Word)), { quality_meant(Word, _, _) }.

restriction(_, []) --> [].
restriction(_, Clauses) --> having(Clauses).
restriction(_, Clauses) --> one_of([where, [in, which]]), clauses(Clauses).
restriction(Number, [says(Scene, [VP|VPs])]) -->
    { the_scene(Scene) },
    one_of([that, which]), opening_vp(Number, End, VP), more_verbs(Scene, Number, VP, End, VPs).

trait(Class, if(Clauses, [Head])) -->
    one_of([is, are]), { scene_head(yes, Class, Head) },
    (   kind_of_image(yes, Clauses), { Clauses \== [] }
    ;   listing(Clauses), { \+ one_thing(Clauses) }
    ;   one_of([when]), conditions(Clauses)
    ).
trait(Class, if(Clauses, [Head])) -->
    (   one_of([:]), conditions(Clauses)
    ;   one_of([=]), listing(Clauses), { \+ one_thing(Clauses) }
    ),
    { scene_head(yes, Class, Head) }.
trait(Class, if([denied(Clauses)], [Head])) -->
    requirement, listing(Clauses), { scene_head(no, Class, Head) }.
trait(Class, if(Clauses, [Head])) -->
    ( modal(no) ; one_of([never, [do, not], [does, not]]) ),
    one_of([have, has, contain, contains, show, shows]),
    listing(Clauses), { scene_head(no, Class, Head) }.
trait(Class, Plan) -->
    one_of([have, has, contain, contains]), listing(Clauses),
    { scene_head(yes, Class, Head),
      ( Plan = if(Clauses, [Head]) ; necessary(Clauses, Head, Plan) ) }.

statement(only(Class)) -->
    (   one_of([nothing]), ( one_of([else]) ; besides, those )
    ;   one_of([[no, other]]), ( images(_) ; one_of([case, cases]) )
    ;   one_of([only]), those
    ),
    ( classed(yes, Head) ; one_of([[can, be]]), concluded(yes, Head) ),
    { Head = head(_, vp(yes, Class), 1.0) }.
statement(only(Class)) -->
    { Head = head(_, vp(yes, Class), 1.0) },
    (   those, one_of([is, are]), one_of([[the, only]]), maybe([[way, to, be]]),
        concluded(yes, Head)
    ;   order(no), the_rest, maybe([as]), concluded(yes, Head)
    ;   order(no), concluded(yes, Head), ( one_of([for]), the_rest ; failing )
    ).
statement(otherwise(NP, Class)) -->
    { Head = head(NP, vp(yes, Class), 1.0) },
    (   failing, ( comma, maybe([then]) ; one_of([:]) ; arrow ),
        ( heads([Head]) ; short_heads([Head]) )
    ;   the_rest, ( classed(yes, Head) ; ( arrow ; one_of([:, =]) ), short_heads([Head]) )
    ;   order(yes), the_rest, maybe([as]), concluded(yes, Head)
    ;   maybe([the]), one_of([default, fallback, [fall, back]]), maybe([class, label]),
        one_of([is, to, :, =]), concluded(yes, Head)
    ).
statement(only(Class)) -->
    failing, comma, heads([head(_, vp(no, Class), 1.0)]).
statement(only(Class)) -->
    the_rest, classed(yes, head(_, vp(no, Class), 1.0)).
statement(closing) -->
    one_of([otherwise, else]), comma, one_of([not, no, [it, is, not], [its, not]]).
statement(always([Head])) -->
    (   one_of([[it, is, always]]), concluded(yes, Head)
    ;   one_of([[it, is, never]]), concluded(no, Head)
    ;   one_of([always]), heads([Head])
    ;   ( one_of([everything]) ; one_of([every, all]), images(_) ), classed(yes, Head)
    ).

besides --> one_of([but, except, besides, [apart, from], [other, than], [except, for]]).

those --> one_of([this, that, these, those]), ( [] ; images(_) ).

failing --> one_of([otherwise, else, [if, not], [by, default], [failing, that]]).
failing -->
    one_of([in, for]), maybe([all, any, every, the, [all, the]]), one_of([other, remaining]),
    one_of([case, cases, situation, situations]).
failing --> one_of([for]), the_rest.
failing -->
    one_of([if, when]),
    (   maybe([[it, is]]), none_of_them
    ;   ( none_of_them ; one_of([[no, rule], [no, other, rule], [nothing, else], nothing]) ),
        one_of([apply, applies, match, matches, fit, fits, fire, fires, hold, holds])
    ).

none_of_them -->
    one_of([[none, of], [neither, of]]),
    ( one_of([these, those, them, that, [the, above]]), maybe([rules]) ; one_of([[the, rules]]) ).

the_rest --> one_of([[everything, else], [anything, else], [all, else]]).
the_rest --> maybe([the, [all, the]]), one_of([rest, remainder]).
the_rest -->
    one_of([what, whatever, [anything, that], [everything, that]]), one_of([[is, left], remains]).
the_rest --> maybe([all, any, every, the, [all, the]]), one_of([other, remaining]), images(_).
the_rest --> one_of([[all, others], [the, others]]).
