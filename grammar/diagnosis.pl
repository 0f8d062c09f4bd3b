:- module(hybrid_diagnosis, [next_tokens/2, diagnose/3]).
:- encoding(utf8).

/** <module> What could come next, and why a sentence has no reading

The grammar is run on a prefix whose tail notes each token that it is asked to be,
and refuses. So the answers come from the grammar itself.
*/

:- use_module(library(lists)).
:- use_module(english).
:- use_module(lexicon, [spelling/3]).
:- use_module(numbers, [cardinal_word/2]).
:- use_module(slips).

%!  next_tokens(+Prefix, -Next) is det.
%
%   Next holds what may follow the tokens Prefix: word(Use, Word), name(Kind), `label`,
%   `cardinal` or `probability`. It is [] when no sentence starts so.

next_tokens(Prefix, Next) :-
    Seen = seen([]),
    \+ ( append(Prefix, Tail, Tokens),
         freeze(Tail, (note(Tail, Seen), fail)),
         sentence(_, Tokens, _),
         fail
       ),
    arg(1, Seen, Latest),
    reverse(Latest, Next).

note([t(Form, Role, _, _)|_], Seen) :-
    (   Role = name(Kind, _)
    ->  Item = name(Kind)
    ;   Role = probability(_)
    ->  Item = probability
    ;   Form = w(Word),
        atom(Word)
    ->  ( memberchk(Role, [variant, motion, formal]) -> Use = Role ; Use = usual ),
        Item = word(Use, Word)
    ;   Role \== variant,
        Item = Role
    ),
    arg(1, Seen, Items),
    \+ memberchk(Item, Items),
    nb_setarg(1, Seen, [Item|Items]).

%!  diagnose(+Tokens, -Span, -Problem) is det.
%
%   Problem is unexpected(Form, Next, Cause), about the first of Tokens with which no
%   sentence goes on.

diagnose(Tokens, Span, unexpected(Form, Next, Cause)) :-
    length(Tokens, Length),
    longest_start(Tokens, 0, Length, Good),
    (   member(Back, [0, 1]),
        Count is Good - Back,
        Count >= 0,
        split(Count, Tokens, Prefix, [t(Form, _, Span, _)|_]),
        next_tokens(Prefix, Next),
        misspelt(Form, Next, Word)
    ->  Cause = misspelt(Word)
    ;   fault_place(Good, Tokens, Place),
        split(Place, Tokens, Prefix, [t(Form, _, Span, _)|_]),
        next_tokens(Prefix, Next),
        findall(Earlier, member(t(Earlier, _, _, _), Prefix), Forms),
        reverse(Forms, Before),
        once(cause(Form, Before, Next, Cause))
    ).

%   In "contains two wheels" the number is at fault, though "two or more" starts so.
fault_place(Good, Tokens, Place) :-
    (   succ(Place, Good),
        split(Place, Tokens, Prefix, [t(w(Word), _, _, _)|_]),
        next_tokens(Prefix, Next),
        cause(w(Word), [], Next, bare_number(_))
    ->  true
    ;   Place = Good
    ).

%   The first Low tokens start a sentence, and the first High do not.
longest_start(Tokens, Low, High, Good) :-
    (   High - Low =< 1
    ->  Good = Low
    ;   Middle is (Low + High) // 2,
        split(Middle, Tokens, Prefix, _),
        (   next_tokens(Prefix, [_|_])
        ->  longest_start(Tokens, Middle, High, Good)
        ;   longest_start(Tokens, Low, Middle, Good)
        )
    ).

split(Count, List, Prefix, Rest) :-
    length(Prefix, Count),
    append(Prefix, Rest, List).

misspelt(w(Typed), Next, Word) :-
    Typed \== then,
    \+ memberchk(word(_, Typed), Next),
    member(word(usual, Word), Next),
    one_slip(Typed, Word),
    !.

cause(w(Word), _, Next, bare_number(Word)) :-
    cardinal_word(_, Word),
    memberchk(word(_, exactly), Next).
cause(w(Word), [w(','), w(Whole)|Before], _, decimal_comma) :-
    cardinal_word(_, Word),
    cardinal_word(_, Whole),
    memberchk(w(probability), Before).
cause(w('.'), Before, Next, no_then) :-
    memberchk(word(_, then), Next),
    append(_, [w(the), w(',')|_], Before).
cause(w(Word), Before, _, having) :-
    (   Before = [w(has)|_],
        memberchk(Word, [no, another, at, exactly, more, fewer])
    ;   Before = [w(Article), w(Verb)|_],
        memberchk(Article, [a, an]),
        memberchk(Verb, [has, have])
    ).
cause(w(Word), Before, _, on_top) :-
    Word == top,
    ( Before = [w(on)|_] ; Before = [w(the), w(on)|_] ).
cause(w(or), Before, _, disjunction) :-
    \+ memberchk(w(then), Before).
cause(w(Word), _, _, universal) :-
    memberchk(Word, [every, each, all, only]).
cause(w(Word), [w(Article)|_], _, second_object) :-
    memberchk(Article, [a, an, the]),
    memberchk(Word, [different, distinct, other, same, first, second, third]).
cause(Form, Before, _, pronoun) :-
    ( Form == w(it) ; Before = [w(it)|_] ; Before = [w(is), w(it)|_] ).
cause(w(Verb), [w(And)|Before], _, reach) :-
    memberchk(And, [and, but]),
    memberchk(Verb, [is, are, contains, does, has, that]),
    member(w(Word), Before),
    memberchk(Word, [that, which, no, least, most, exactly, on, under, above, below, to, than]).
cause(w(Word), [w(Previous)|_], Next, long_name) :-
    memberchk(word(_, Follower), Next),
    memberchk(Follower, [then, '.', contains]),
    spelling(colour, _, w(Word)),
    spelling(colour, _, w(Previous)).
cause(w(Word), _, Next, keyword(Word)) :-
    memberchk(name(_), Next),
    \+ memberchk(Word, ['.', ',', '(', ')', then, and, the]).
cause(_, _, _, unknown).
