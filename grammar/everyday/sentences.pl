:- module(hybrid_everyday_sentences, [everyday_sentence//1]).
:- encoding(utf8).

/** <module> Everyday wordings: where a sentence puts its conditions and its conclusion */

:- use_module(library(lists), [append/3]).
:- use_module('../english').
:- use_module('../phrases').
:- use_module('../qualities', [quality_meant/3]).
:- use_module('../terminals').
:- use_module(clauses).
:- use_module(conclusions).
:- use_module(ignoring).
:- use_module(words).

%!  everyday_sentence(-Plan)// is nondet.

everyday_sentence(Plan) -->
    ( [] ; one_of([please, also, and, but, so, just, now, [rule, :]]), comma ),
    ( rule(Plan) ; statement(Plan) ; ignoring(Plan) ),
    ( [] ; comma, one_of([please, thanks]) ).

% "If there's a roof, it's a house", "With no wheels it is not a car"
rule(if(All, Heads)) -->
    ( if_word, conditions(Clauses) ; having(Clauses) ),
    consequence(Heads), exception(Clauses, All).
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
    kind_of_image(Polarity, []), classed(Polarity, Head), comma, reason([Head], Plan).
rule(if(All, [Head])) -->
    order(Polarity), kind_of_image(yes, Clauses), { Clauses \== [] }, maybe([as]),
    concluded(Polarity, Head), further(Clauses, All).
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
% "A roof means a house", "Roof and door => house"
rule(if(All, Heads)) -->
    ( maybe([[the, presence, of], having, seeing]), listing(Clauses) ; clauses(Clauses) ),
    means, ( heads(Heads) ; short_heads(Heads) ), exception(Clauses, All).
% "A triangle on a square is a house". With one noun, "a cup is red" would be a rule too.
rule(if(Clauses, [Head])) -->
    listing(Clauses), { \+ one_thing(Clauses) }, kind_of(Head).
% "A house is an image with a roof", "A car must have a wheel"
rule(Plan) -->
    maybe([a, an, all, every, any]), bare_class(Class), trait(Class, Plan).

if_word -->
    one_of([ if, when, whenever, where, wherever, once, provided, providing, assuming, because,
             since, given, [as, long, as], [so, long, as], [in, case], [any, time], anytime,
             [every, time], [in, cases, where] ]),
    maybe([that]).

conditions(Clauses) --> clauses(Clauses) ; listing(Clauses).

consequence(Heads) -->
    comma, ( [] ; one_of([then, than, so, :, -]), comma ; arrow ), heads(Heads).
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
    comma,
    (   one_of([even]), ( one_of([if, when]), conditions(_) ; having(_) )
    ;   one_of([[regardless, of], [irrespective, of], [no, matter], whatever]), thing(_),
        maybe([is])
    ).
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
    one_of([:]), conditions(Clauses), { scene_head(yes, Class, Head) }.
trait(Class, if([denied(Clauses)], [Head])) -->
    (   ( modal(yes) ; one_of([always]) ), one_of([have, has, contain, contains, show, shows])
    ;   one_of([needs, need, requires, require])
    ),
    listing(Clauses), { scene_head(no, Class, Head) }.
trait(Class, if(Clauses, [Head])) -->
    ( modal(no) ; one_of([never, [do, not], [does, not]]) ),
    one_of([have, has, contain, contains, show, shows]),
    listing(Clauses), { scene_head(no, Class, Head) }.
trait(Class, Plan) -->
    one_of([have, has, contain, contains]), listing(Clauses),
    { scene_head(yes, Class, Head),
      ( Plan = if(Clauses, [Head]) ; necessary(Clauses, Head, Plan) ) }.

statement(only(Class)) -->
    (   one_of([[nothing, else]]) ; one_of([[no, other]]), images(_) ),
    classed(yes, head(_, vp(yes, Class), 1.0)).
statement(otherwise(NP, Class)) -->
    { Head = head(NP, vp(yes, Class), 1.0) },
    (   one_of([ otherwise, else, [if, not], [by, default], [in, all, other, cases],
                 [in, any, other, case], [failing, that] ]),
        comma, maybe([then]), ( heads([Head]) ; short_heads([Head]) )
    ;   the_rest, classed(yes, Head)
    ;   order(yes), the_rest, maybe([as]), concluded(yes, Head)
    ;   maybe([the]), one_of([default]), maybe([class, label]), one_of([is, to]),
        concluded(yes, Head)
    ).
statement(only(Class)) -->
    one_of([otherwise, else]), comma, heads([head(_, vp(no, Class), 1.0)]).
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

the_rest -->
    one_of([[everything, else], [anything, else], [all, else], [the, rest], [all, the, rest]]).
the_rest --> maybe([all, any, every, the]), one_of([other, remaining]), images(_).
the_rest --> one_of([[all, others], [the, others]]).
