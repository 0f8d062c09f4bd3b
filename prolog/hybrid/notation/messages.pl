:- module(hybrid_messages, [problem_report/5, located_report/5, problem_text/2]).
:- encoding(utf8).

/** <module> The wording of what is wrong with a rule

A problem is a term. It becomes a message, with the place and a caret where there
is a text, and advice on what to do next.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module('../../../grammar/slips').
:- use_module('../../../grammar/phrases', [definite//2]).
:- use_module('../../../grammar/referring', [description/6]).
:- use_module('../../../grammar/spelling', [tokens_text/5]).

%!  problem_text(+Problem, -Text:string) is det.
%
%   Text tells of a Problem that has no place in a text.

problem_text(Problem, Text) :-
    wording(Problem, "this", Message, Advice),
    ( Advice == "" -> Gap = "" ; Gap = " " ),
    format(string(Text), "~w~w~w", [Message, Gap, Advice]).

%!  problem_report(+Source, +Text, +Span, +Problem, -Report:dict) is det.
%
%   As located_report/5, for a Problem at the offsets Span, and with `expected` words.

problem_report(Source, Text, From-To, Problem, Report) :-
    Length is To - From,
    sub_string(Text, From, Length, _, Typed),
    normalize_space(string(Phrase), Typed),
    wording(Problem, Phrase, Message, Advice),
    located_report(Source, Text, From-To, Message-Advice, Located),
    ( Problem = unexpected(Next) -> offered(Next, Expected) ; Expected = [] ),
    put_dict(expected, Located, Expected, Report).

%!  located_report(+Source, +Text, +Span, +Wording:pair, -Report:dict) is det.
%
%   Report has the `text` to show, and its pieces: `reason`, `advice`, `line` and
%   `column` (from 1), and the offsets `start` and `end`.

located_report(Source, Text, From-To, Message-Advice,
               _{text:Shown, reason:Message, advice:Advice, line:Line, column:Column,
                 start:From, end:To}) :-
    sub_string(Text, 0, From, _, Earlier),
    sub_string(Text, From, _, 0, Later),
    atomic_list_concat(Lines, '\n', Earlier),
    length(Lines, Line),
    last(Lines, Start),
    atomic_list_concat([End|_], '\n', Later),
    string_length(Start, Width),
    Column is Width + 1,
    (   Width > 56
    ->  sub_string(Start, _, 52, 0, Kept),
        string_concat("... ", Kept, Left)
    ;   Left = Start
    ),
    (   sub_string(End, 0, 36, More, Shortened), More > 4
    ->  string_concat(Shortened, " ...", Right)
    ;   Right = End
    ),
    string_length(Left, Indent),
    format(codes(Codes), "~w~w", [Left, Right]),
    maplist(visible, Codes, Excerpt),
    ( Advice == "" -> Gap = "" ; Gap = "\n" ),
    format(string(Shown), "~w:~d:~d: ~w~n  ~s~n  ~*c^~w~w",
           [Source, Line, Column, Message, Excerpt, Indent, 0'\s, Gap, Advice]).

visible(Code, Shown) :-
    ( Code < 0x20 -> Shown = 0'\s ; Shown = Code ).

wording(Problem, Phrase, Message, Advice) :-
    once(words(Problem, Phrase, Said, Advised)),
    maplist(filled, [Said, Advised], [Message, Advice]).

filled(Template, Text) :-
    (   Template = Format-Arguments
    ->  format(string(Text), Format, Arguments)
    ;   Text = Template
    ).

% Reading English

words(unexpected(_), Phrase, Message, "") :-
    (   memberchk(Phrase, ["", "."])
    ->  Message = "The sentence stops too early."
    ;   Message = "\"~w\" is not understood here."-[Phrase]
    ).
words(order(_), Phrase, "\"~w\" is an order here, and not a class."-[Phrase],
      "A rule cannot leave images out. It gives a class, takes one, or says what to ignore.").
words(too_many_readings, _, "This sentence can be read in too many ways.", "").
words(readings(_), _, "This sentence can be read in more than one way.", "").
words(two_ways(connective), _, "It is unclear how much this \"or\" joins.", "").
words(two_ways(number), Phrase, "\"~w\" can mean at least or exactly that many."-[Phrase], "").
words(two_ways(vague), Phrase, "\"~w\" can mean more than one thing."-[Phrase], "").
words(mixed_or, _, "It is unclear how much \"or\" joins.", "").
words(unclosed_quote, _, "This quotation mark is not closed.", "End the name on the same line.").
words(ambiguous(Entities), Phrase, "\"~w\" could be ~w."-[Phrase, List], "") :-
    entity_list(Entities, or, List).
words(no_antecedent(Entities), Phrase, "\"~w\" fits no earlier object."-[Phrase], Advice) :-
    (   Entities == []
    ->  Advice = ""
    ;   respelt(Phrase, Entities, Word, Earlier)
    ->  Advice = "Here it is \"~w\", and earlier \"~w\"."-[Word, Earlier]
    ;   entity_list(Entities, and, List),
        Advice = "So far there is ~w."-[List]
    ).
words(out_of_scope, Phrase,
      "\"~w\" is mentioned only under \"not\", \"no\", \"or\" or a count, \c
       so there is no one such object."-[Phrase], "").
words(placed_scene(_), Phrase,
      "\"~w\" is about the whole image, which has no place beside its parts."-[Phrase], "").
words(no_quality(Word, _), Phrase,
      "\"~w\" is about the whole image, of which \"~w\" is not a quality."-[Phrase, Word], "").
words(described_scene, Phrase,
      "\"~w\" is about the whole image, which has no type to test."-[Phrase], "").
words(two_colours, Phrase,
      "Only one word, a colour, can stand before the noun in \"~w\"."-[Phrase], "").
words(bare_part, Phrase,
      "\"~w\" has no description, so the rule would be about the whole image."-[Phrase], "").
words(otherwise_of_part, _, "\"Otherwise\" gives the class of the whole image.", "").
words(label_taken(Label), _, "The letter ~w already names another object."-[Letter],
      "") :-
    upcase_atom(Label, Letter).
words(nothing_earlier, _, "\"later\" needs an earlier event in the same sentence.",
      "So does \"within\".").
words(broken_chain, _, "\"and then\" continues with the same objects.",
      "An event of other objects is a clause of its own, with \"later\".").
words(too_long(Limit, Things), _, "This rule has more than ~D ~w."-[Limit, Things],
      "Split it, with types or relations of your own.").
words(too_deep(Limit), _, "This rule nests more than ~d deep."-[Limit],
      "Split it, with types or relations of your own.").

% The form of a rule

words(probability(P), _, "The probability ~w is not between 0 and 1."-[P],
      "A percentage needs its sign: 90%.").
words(probability_sum(Sum), _, "The probabilities of these alternatives add up to ~4g."-[Sum],
      "Give each its own, so that together they are at most 1.").
words(negative_count, _, "No count is below zero.", "").
words(empty_negation, _, "This negation denies what is always so, and the rule could never hold.",
      "A scene contains every one of its parts.").
words(empty_alternative, _, "One of these alternatives is always so.", "").
words(short_line, _, "Any two objects are in a line.", "A line takes at least three.").
words(share_range(N), _, "A share of ~w is not between 0 and 1, that is 100%."-[N], "").
words(quality_of_part, _, "Only a rule for a class can speak of the whole image's qualities, \c
                           and no part has them.", "").
words(nothing_to_close, _, "No rule before this gives a class.", "").
words(self_inequality, _, "An object cannot be distinct from itself.", "").
words(mixed_heads, _, "These alternatives are not all about the scene, nor all about its parts.",
      "Write a rule for each.").
words(veto_of_part, _,
      "Only a class of the whole scene can be ruled out, and this is about a part.",
      "").
words(timeless_bound, _, "An action starts or ends at a moment, which this rule does not fix.",
      "Give it one conclusion, and something that a track does, such as \"a person appears\".").
words(counted_outside, _, "The variable that is counted also occurs outside its count.",
      "Give it a name of its own.").
words(time_unbound, _, "A time is compared that is not the time of any chain.",
      "A chain under a negation or count does not give a time outside it.").
words(time_as_object, _, "One variable is used both for a time and for an object.", "").
words(second_otherwise(First), _, "The class for \"Otherwise\" is already ~w."-[First],
      "Keep one of the two.").
words(cycle(Names), _, "These definitions form a cycle through negation or a count: ~w."-[Cycle],
      "A type or relation cannot depend on its own absence.") :-
    atomic_list_concat(Names, ' -> ', Cycle).

% Reading LPAD

words(bad_head(Term), _, "~w cannot be the head of a rule."-[Term],
      "A head is type(A, Name), veto(A, Name), starts(A, Name), ends(A, Name) or \c
       relation(A, B, Name), with variables for objects.").
words(bad_literal(Term), _, "~w is not a condition that a rule can have."-[Term],
      "Use object/1, type/2, property/3, relation/3, quality/3, measure/4 and measure/5 with \c
       variables for objects, \\=, \\+, (;), count(X, Goal) >= N, in_line/3, more/4 and within/3.").
words(bad_ignore(Term), _, "~w does not say what to ignore."-[Term],
      "Write ignore(What, all) or ignore(What, [Class, ...]). What is background, colour, \c
       position, type(Name) or quality(Name), as in quality(brightness).").
words(directive(Term), _,
      "~w is a directive, and a rules file is data: nothing in it is run."-[Term],
      "Remove it.").
words(value_as_object, _, "One variable is used both for a value and for an object.", "").
words(mixed_attributes(One, Other), _, "A ~w is compared with a ~w."-[One, Other],
      "Only values of one attribute can be the same or different.").
words(unknown_style(Style), _, "There is no style \"~w\"."-[Style],
      "Choose plain, paper, explicit or brief.").

respelt(Phrase, Entities, Word, Earlier) :-
    string_lower(Phrase, Lower),
    atomic_list_concat([_|Words], ' ', Lower),
    member(Word, Words),
    member(entity(_, _, Features, _), Entities),
    ( member(type(Earlier), Features) ; member(property(_, Earlier), Features) ),
    one_slip(Word, Earlier).

%   Variant wordings and verbs of motion are offered only where nothing else can follow.
offered(Next, Words) :-
    (   member(Use, [usual, motion, variant]),
        findall(Word, (member(Item, Next), item_text(Item, Use, Word)), All),
        All \== []
    ->  list_to_set(All, Words)
    ;   Words = []
    ).

item_text(word(Use, Word), Use, Text) :-
    atom_string(Word, Text).
item_text(name(Kind), usual, Text) :-
    kind_text(Kind, Text).
item_text(label, usual, "<a letter>").
item_text(figure(_), usual, "<a number>").
item_text(cardinal, usual, "<a number>").
item_text(probability, usual, "<a probability>").

kind_text(noun(_), "<a type>").
kind_text(type, "<a type>").
kind_text(class, "<a class>").
kind_text(colour, "<a colour>").
kind_text(attribute, "<an attribute>").
kind_text(compared, "<an attribute>").
kind_text(value(_), "<a value>").
kind_text(preposition, "<a relation>").
kind_text(relation, "<a relation>").
kind_text(state, "<a state>").
kind_text(class(_), "<a class>").
kind_text(background, "<a colour>").
kind_text(measure, "<a measure>").

listed([Only], _, Only) :-
    !.
listed(Items, Conjunction, Text) :-
    append(Most, [Last], Items),
    !,
    atomic_list_concat(Most, ', ', Start),
    format(string(Text), "~w ~w ~w", [Start, Conjunction, Last]).

entity_list(Latest, Conjunction, Text) :-
    reverse(Latest, Entities),
    maplist(entity_text(brief), Entities, Texts),
    foldl(told_apart(Conjunction, Texts), Texts, Distinct, [], _),
    listed(Distinct, Conjunction, Text).

told_apart(Conjunction, All, Text, Distinct, Seen, [Text|Seen]) :-
    (   ( Text == "the object", Conjunction == or
        ; selectchk(Text, All, Others), memberchk(Text, Others)
        ),
        All = [_, _|_],
        include(==(Text), Seen, Same),
        length(Same, Index),
        nth0(Index, [first, second, third, fourth, fifth], Ordinal)
    ->  string_concat("the", Rest, Text),
        format(string(Distinct), "the ~w~w", [Ordinal, Rest])
    ;   Distinct = Text
    ).

entity_text(Style, entity(_, Noun, Features, Labels), Text) :-
    description(Style, singular, Noun, Features, Labels, Description),
    once(phrase(definite(_, np(_, the(Description))), Tokens)),
    tokens_text(Tokens, exact, 0, _, Text).
