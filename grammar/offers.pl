:- module(hybrid_offers, [offered_words/5]).
:- encoding(utf8).

/** <module> The words to offer someone who is typing a sentence

A word is offered only once a whole sentence that goes on with it has been found, read and
accepted. Names lists the scenes' names as in names.pl, and Words is as in known.pl.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(diagnosis).
:- use_module(known, [compounded/3, shown_names/3]).
:- use_module(lexicon).
:- use_module(nouns).
:- use_module(qualities).
:- use_module(reading).
:- use_module(slips).
:- use_module(spelling, [form_text/2]).
:- use_module(tokens, [text_tokens/2]).
:- use_module('../prolog/hybrid/rules/names', [program_names/2]).
:- use_module('../prolog/hybrid/facts/ontology', [concept_rule/1]).
:- use_module('../prolog/hybrid/rules/validation', [check_program/1]).

%!  offered_words(+Prefix, +Earlier, +Names, +Words, -Offers:list(atom)) is det.
%
%   Offers can follow the tokens Prefix, in a text whose other statements are Earlier.
%   Everyday wordings are offered only to finish one that has been begun.

offered_words(Prefix, Earlier, Listed, Words, Offers) :-
    foldl(name_keys, Listed, Keys, []),
    ( Listed == [] -> Names = any ; Names = names(Listed, Keys) ),
    ( memberchk(video, Words) -> Usual = [usual, motion] ; Usual = [usual] ),
    (   member(Register-Uses, [exact-Usual, loose-Usual, loose-[variant]]),
        Setting = setting(Register, Earlier, Names, Words),
        prepared(Prefix, Setting, Tokens),
        next_tokens(Tokens, Next),
        findall(Key-Text, candidate(Next, Uses, Tokens, Setting, Key, Text), Keyed),
        foldl(judged(Prefix, Setting), Keyed, Verdicts, [], _),
        findall(Text, member(yes-Text, Verdicts), [First|Others])
    ->  list_to_set([First|Others], Offers)
    ;   Offers = []
    ).

prepared(Typed, setting(Register, _, Names, Words), Tokens) :-
    compounded(Typed, Words, Merged),
    ( Register == loose -> loose_tokens(Merged, Tokens) ; copy_term(Merged, Tokens) ),
    ( Names == any -> true ; maplist(no_strange_name(Names), Tokens) ).

%   Or "it is classed" would end with the class "classed".
no_strange_name(Names, t(_, Role, _, _)) :-
    freeze(Role,
           ( Role = name(Kind, Name) -> freeze(Name, fitting_name(Kind, Name, Names)) ; true )).

fitting_name(Kind, Name, Names) :-
    (   fills(Kind, Entry, Name), listed(Entry, Names)
    ;   Kind == colour, quality_meant(Name, _, _)
    ;   Kind = noun(_), scene_word(Name, _)
    ;   memberchk(Name, [colour, position])
    ),
    !.

%   Names that have one Key fare alike, so only the first is tried.
judged(Prefix, Setting, Key-Text, Verdict-Text, Known0, Known) :-
    (   memberchk(Key-Verdict, Known0)
    ->  Known = Known0
    ;   extended(Prefix, Text, Longer),
        ( promising(Text, Longer, Setting) -> Verdict = yes ; Verdict = no ),
        Known = [Key-Verdict|Known0]
    ).

%   "An" needs a word that it goes with.
promising(Text, Typed, Setting) :-
    (   memberchk(Text, [a, an])
    ->  prepared(Typed, Setting, Tokens),
        next_tokens(Tokens, Next),
        candidate(Next, [usual], Tokens, Setting, _, Word),
        extended(Typed, Word, Longer)
    ;   Longer = Typed
    ),
    viable(Longer, Setting, 3).

extended(Prefix, Text, Tokens) :-
    ( last(Prefix, t(_, _, _-End, _)) -> true ; End = 0 ),
    From is End + 1,
    To is From + 1,
    % At the start of a text, "%" would begin a comment.
    atom_concat('a ', Text, Spaced),
    text_tokens(Spaced, [_|Own]),
    findall(t(Form, _, From-To, _), member(t(Form, _, _, _), Own), New),
    append(Prefix, New, Tokens).

candidate(Next, Uses, Tokens, Setting, Key, Text) :-
    member(Item, Next),
    item_text(Item, Uses, Tokens, Setting, Key, Text),
    (   last(Tokens, t(w(Article), _, _, _)),
        memberchk(Article, [a, an]),
        member(Follower, [name(noun(singular)), name(class(singular)), name(measure), probability]),
        memberchk(Follower, Next)
    ->  % The article, and not the letter that names an object.
        (   Item = name(Kind)
        ->  Kind \== class(many)
        ;   memberchk(Text, [object, part, different, probability])
        ),
        ( atom_concat('"', Name, Text) -> true ; Name = Text ),
        article(Name, Article)
    ;   true
    ).

item_text(word(Use, Word), Uses, _, _, Word, Word) :-
    memberchk(Use, Uses),
    % Brackets can say anything, and are hard to read.
    \+ memberchk(Word, ['(', such, case]).
item_text(word(usual, case), _, Tokens, _, case, case) :-
    last(Tokens, t(w(every), _, _, _)).
item_text(cardinal, _, _, _, Word, Word) :-
    member(Word, [one, two, three, four, five]).
item_text(figure(Exponent), _, _, _, figure(Exponent), Word) :-
    ( Exponent == 0 -> Words = ['0.1', '0.25', '0.5', '0.75'] ; Words = ['10', '20', '40', '80'] ),
    member(Word, Words).
item_text(probability, _, _, _, probability, Word) :-
    member(Word, ['0.6', '0.7', '0.8', '0.9']).
item_text(name(Kind), _, Tokens, setting(_, _, Names, Words), Key, Text) :-
    name_form(Kind, Names, Name, Form),
    form_text(Form, Exact),
    ( last(Tokens, t(Last, _, _, _)) -> true ; Last = w('') ),
    Pair = [t(Last, usual, _, _), t(Form, name(Kind, Name), _, _)],
    shown_names(Words, Pair-['', Exact], [_, Text]),
    (   ( Kind = noun(_) ; Kind = class(_) ; Kind == class ; Kind == type ),
        name_words(Text, Parts),
        \+ ( member(Part, Parts), special(Part, Tokens) ),
        \+ ( member(t(q(Name), _, _, _), Tokens) )
    ->  noun_kind(Name, Sort),
        functor(Form, Spelt, _),
        Key = name(Kind, Sort, Spelt)
    ;   Key = Text
    ).

special(Word, Tokens) :-
    (   reserved(Word)
    ;   doubtful(noun(_), Word)
    ;   aspect_words(_, _, Word)
    ;   quality_meant(Word, _, _)
    ;   singular(Word, One),
        member(t(w(Earlier), _, _, _), Tokens),
        ( singular(Earlier, One) ; one_slip(Earlier, One) )
    ),
    !.

%   name_form(+Kind, +Names, -Name, -Form): Form spells one of Names in the place of a Kind.
name_form(Kind, names(Listed, _), Name, Form) :-
    fills(Kind, Entry, Name),
    member(Entry, Listed),
    (   ( Kind = noun(Number) ; Kind = class(Number) )
    ->  noun_kind(Name, Sort),
        \+ memberchk(Number-Sort, [many-mass, many-plural, many-label, plural-mass]),
        ( Number == bare -> memberchk(Sort, [mass, plural]), Spelling = one ; Spelling = Number ),
        ( noun_spelling(Spelling, Name, Form) -> true ; Form = q(Name) )
    ;   spelling(Kind, Name, Form)
    ).

fills(noun(_), type(Name), Name).
fills(type, type(Name), Name).
fills(class(_), class(Name), Name).
fills(class, class(Name), Name).
fills(colour, value(colour, Name), Name).
fills(colour, quality(Attribute, Name), Name) :- freeze(Name, quality_word(Name, Attribute)).
fills(background, quality(Attribute, Name), Name) :-
    freeze(Name, background_attribute(Name, Attribute)).
fills(value(Attribute), value(Attribute, Name), Name).
fills(attribute, attribute(Name), Name) :-
    freeze(Name, \+ memberchk(Name, [type, position, colour])).
fills(compared, attribute(Name), Name).
fills(measure, measure(Name), Name).
fills(state, state(Name), Name) :- freeze(Name, \+ state_words(Name, _, _)).
fills(Kind, relation(Name), Name) :-
    memberchk(Kind, [preposition, relation]),
    freeze(Name, \+ ( Name == contain ; place_words(Name, _, _) ; relation_words(Name, _, _) )).

%   Where the shortest ending is refused, a phrase such as "the red cup" may be under way.
viable(Typed, Setting, Depth) :-
    ending_verdict(Typed, Setting, parts, Verdict),
    (   Verdict == accepted
    ->  true
    ;   Verdict \== none,
        ending_verdict(Typed, Setting, qualities, accepted)
    ->  true
    ;   succ(Less, Depth),
        last(Typed, t(_, _, Start-_, _)),
        (   Verdict = refused(_-To), To =< Start
        ->  % In everyday words, what was taken for a condition may be the conclusion.
            Setting = setting(loose, _, _, _),
            Depth == 3,
            Text = '.'
        ;   prepared(Typed, Setting, Again),
            next_tokens(Again, Next),
            referring_word(Next, Again, Setting, Text)
        ),
        extended(Typed, Text, Longer),
        viable(Longer, Setting, Less)
    ->  true
    ).

ending_verdict(Typed, Setting, About, Verdict) :-
    prepared(Typed, Setting, Prefix),
    (   completion(Prefix, filler(Setting, About), Whole)
    ->  verdict(Whole, Setting, Verdict)
    ;   Verdict = none
    ).

referring_word(Next, Tokens, setting(_, _, Names, _), Text) :-
    findall(Word,
            (   member(Word, ['.', the, object, part]),
                memberchk(word(usual, Word), Next)
            ;   memberchk(name(noun(singular)), Next),
                member(t(Form, _, _, _), Tokens),
                arg(1, Form, Own),
                listed(type(Own), Names),
                \+ ( Form = w(_), reserved(Own) ),
                form_text(Form, Word)
            ),
            All),
    list_to_set(All, Words),
    member(Text, Words).

%   An ending is About `parts`, or else brings none in.
filler(_, About, word(Word), w(Word)) :-
    !,
    ( About == parts -> true ; memberchk(Word, [is, have, a, background, then, it, '.', ')']) ).
filler(setting(_, _, Names, _), About, Kind, Form) :-
    (   About == qualities, Kind = noun(_)
    ->  fail
    ;   name_form(Kind, Names, Name, First),
        \+ ( About-Kind == qualities-colour, \+ quality_word(Name, _) )
    ->  Form = First
    ;   ( Names == any ; functor(Kind, class, _), \+ has_classes(Names) )
    ->  Form = q(blurred)
    ).

verdict(Whole, setting(Register, Earlier, Names, Words), Verdict) :-
    findall(t(Form, _, Span, _), member(t(Form, _, Span, _), Whole), Tokens),
    catch(( read_sentence(Tokens, Register, Words, read(Statements, _)),
            append(Earlier, Statements, Program),
            check_program(Program),
            ( usable(Statements, Names) -> Verdict = accepted ; Verdict = open )
          ),
          problem(Span, _),
          ( Span = _-_ -> Verdict = refused(Span) ; Verdict = open )).

%   Given a model's classes, a conclusion about a part would change no answer.
usable(Statements, Names) :-
    \+ ( has_classes(Names), member(Rule, Statements), concept_rule(Rule) ),
    program_names(Statements, Used),
    forall(member(Name, Used), listed(Name, Names)).

has_classes(names(Listed, _)) :-
    memberchk(class(_), Listed).

%   A name may have been typed in another case or number.
listed(Name, Names) :-
    (   Names = names(_, Keys),
        \+ ( Name = class(_), \+ has_classes(Names) )
    ->  name_key(Name, Key),
        memberchk(Key, Keys)
    ;   true
    ).

name_keys(Name) -->
    { name_key(Name, Kind-Word), singular(Word, One), plural(Word, Many) },
    [Kind-Word, Kind-One, Kind-Many].

name_key(Name, Kind-Word) :-
    functor(Name, Kind, Arity),
    arg(Arity, Name, Spelt),
    name_words(Spelt, Parts),
    atomic_list_concat(Parts, ' ', Word).
