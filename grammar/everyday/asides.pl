:- module(hybrid_everyday_asides, [opening//0, parting//0]).
:- encoding(utf8).

/** <module> Everyday wordings: what is said around a sentence, and adds nothing to it */

:- use_module('../terminals').
:- use_module(words).

%!  opening// is multi.
%
%   "Okay, so I think that".

opening --> [].
opening --> opener, ( comma ; one_of([:, -, '—']) ), opening.

opener -->
    one_of([ please, pls, also, and, but, so, just, now, ok, okay, well, hmm, hm, um, oh, hey, hi,
             yes, yeah, alright, anyway, look, plus, finally, lastly, first, next, again, btw, fyi,
             imo, [by, the, way], [in, short], [in, my, opinion], [to, me], [for, me], [of, course],
             [to, be, clear], [to, be, honest], [from, now, on], [one, more, thing] ]).
opener --> stress.
opener --> maybe([new, another, the, my]), one_of([rule]), ( [] ; cardinal(_) ; one_of([is]) ).
opener -->
    (   one_of([i, we]), maybe([would]), one_of([think, believe, guess, reckon, mean, say, feel])
    ;   one_of([[let, us]]), maybe([just]), one_of([say, assume])
    ;   one_of([note, remember, assume, [make, sure], [keep, in, mind], [i, want]])
    ),
    maybe([that]).
opener --> one_of([can, could, would, will]), one_of([you, we]).
opener --> one_of([[let, us], [try, to], [make, sure, to], [remember, to]]).

%!  parting// is multi.

parting -->
    ( [] ; comma, one_of([please, pls, thanks, thx, [thank, you]]) ; one_of([',']), tag ),
    maybe([?, ',']).

tag --> one_of([ok, okay, right, though, period, [of, course], [i, think]]) ; stress.
