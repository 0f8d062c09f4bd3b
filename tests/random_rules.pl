:- module(random_rules, [round_trips/2, random_sentences/2, random_programs/3]).
:- encoding(utf8).

/** <module> Seeded random rules and scenes, and the round trip that each must survive */

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(occurs), [sub_term/2]).
:- use_module(library(random)).
:- use_module('../grammar/diagnosis').
:- use_module('../grammar/english').
:- use_module('../grammar/tokens').
:- use_module('../prolog/hybrid/rules/inference').
:- use_module('../prolog/hybrid/notation/language').
:- use_module('../prolog/hybrid/facts/ontology').
:- use_module('../prolog/hybrid/rules/validation').

%!  round_trips(+First, +Last) is semidet.
%
%   The rules with the seeds First to Last all pass, in every style.
%   Prints the failures, and then the numbers of rules, failures and rules that fired.

round_trips(First, Last) :-
    findall(Outcome, (between(First, Last, Seed), round_trip(Seed, Outcome)), Outcomes),
    report(Outcomes).

report(Outcomes) :-
    maplist([Kind, Count]>>aggregate_all(count, member(Kind, Outcomes), Count),
            [_, failed, fired], Counts),
    format("~d ~d ~d~n", Counts).

round_trip(Seed, Outcome) :-
    set_random(seed(Seed)),
    random_member(Medium, [image, image, image, video]),
    random_member(Names, [plain, plain, awkward]),
    World = world(Medium, Names),
    random_member(Kind, [class, class, class, concept]),
    valid_rule(World, Kind, 3, Rule),
    length(Scenes, 3),
    maplist(scene(World), Scenes),
    maplist(behaviour(Rule), Scenes, Expected),
    Styles = [plain, paper, explicit, brief],
    catch(( forall(member(Style, Styles), survives(Rule, Style, Scenes, Expected)),
            told_apart(World, Rule, Scenes, Expected),
            ( Expected == [[], [], []] -> Outcome = passed ; Outcome = fired )
          ),
          Error,
          ( program_lpad([Rule], Lpad),
            format("seed ~d: ~p~n~w~n", [Seed, Error, Lpad]),
            Outcome = failed
          )).

survives(Rule, Style, Scenes, Expected) :-
    must(program_text([Rule], Style, Text), unsaid(Style)),
    text_tokens(Text, Tokens),
    must(findall(x, sentence(_, Tokens, []), [x]), not_one_reading(Text)),
    must(text_program(Text, [Read]), unread(Text)),
    must(equivalent([Rule], [Read]), not_equivalent(Text)),
    must(maplist(behaviour(Read), Scenes, Expected), decides_otherwise(Text)),
    program_text([Read], Style, Again),
    must(Again == Text, unstable(Text, Again)).

%   A new probability is always a change, and a new literal is one if some scene shows it.
told_apart(World, Rule, Scenes, Expected) :-
    copy_term(Rule, rule([Head:P|Heads], Body)),
    Less is P / 2,
    must(\+ equivalent([Rule], [rule([Head:Less|Heads], Body)]), probability_ignored),
    (   random_select(_, Body, Fewer),
        random_member(Extra, [[], [\+ [type(_, Type)]]]),
        word(World, type, Type),
        append(Fewer, Extra, Other),
        valid(rule([Head:P|Heads], Other), Changed),
        \+ maplist(behaviour(Changed), Scenes, Expected)
    ->  must(\+ equivalent([Rule], [Changed]), change_ignored(Changed))
    ;   true
    ).

must(Goal, Complaint) :-
    ( call(Goal) -> true ; throw(Complaint) ).

%   What the rule concludes in Scene.
behaviour(Rule, Scene, Conclusions) :-
    (   class_rule(Rule)
    ->  ( rule_holds(Rule, Scene) -> Conclusions = [fired] ; Conclusions = [] )
    ;   copy_term(Rule, rule([Head:_|_], Body)),
        with_concepts([rule([Head:1.0], Body)], Scene, After),
        ( After == Scene -> Conclusions = [] ; Conclusions = [After] )
    ).

%!  random_sentences(+First, +Last) is det.
%
%   Walk through the grammar, variant wordings included. Each sentence has one reading,
%   and is refused with a message or survives being said again. Prints as round_trips/2,
%   with the number of sentences that were accepted last.

random_sentences(First, Last) :-
    findall(Outcome, (between(First, Last, Seed), random_sentence(Seed, Outcome)), Outcomes),
    report(Outcomes).

random_sentence(Seed, Outcome) :-
    set_random(seed(Seed)),
    once(( repeat, walk([t(w(if), _, _, _)], Walked) )),
    findall(Word, member(t(w(Word), _, _, _), Walked), Words),
    atomic_list_concat(Words, ' ', Text),
    catch(( text_tokens(Text, Tokens),
            must(findall(x, sentence(_, Tokens, []), [x]), not_one_reading),
            must(catch(text_program(Text, Program), hybrid_error(_), Program = []), unread),
            forall(member(Rule, Program), survives(Rule, brief, [], [])),
            ( Program == [] -> Outcome = passed ; Outcome = fired )
          ),
          Error,
          ( format("seed ~d: ~p~n~w~n", [Seed, Error, Text]), Outcome = failed )).

walk(Prefix, Tokens) :-
    length(Prefix, Length),
    Length < 45,
    next_tokens(Prefix, Next),
    (   memberchk(word(_, '.'), Next), maybe(0.8)
    ->  append(Prefix, [t(w('.'), _, _, _)], Tokens)
    ;   (   member(Word, [')', then]), memberchk(word(_, Word), Next), maybe(0.4)
        ->  true
        ;   exclude([word(Use, W)]>>(W == '.' ; Use == motion, maybe(0.9)), Next, Choices),
            random_member(Item, Choices),
            filler(Item, Fillers),
            random_member(Word, Fillers)
        ),
        append(Prefix, [t(w(Word), _, _, _)], Longer),
        walk(Longer, Tokens)
    ).

filler(word(_, Word), [Word]).
filler(name(noun(_)), [box, box, boxes, red, half]).
filler(name(Kind), [box, red, size, state, time]) :- Kind \= noun(_).
filler(label, [a, b]).
filler(cardinal, [one, '2']).
filler(figure(_), ['40']).
filler(probability, ['0.5']).

%!  random_programs(+First, +Last, -Texts) is det.
%
%   Texts has, for each seed, the LPAD of class rules, vetoes and perhaps certain concepts.

random_programs(First, Last, Texts) :-
    findall(Text, (between(First, Last, Seed), random_program(Seed, Text)), Texts).

random_program(Seed, Text) :-
    set_random(seed(Seed)),
    random_member(Medium, [image, image, image, video]),
    World = world(Medium, plain),
    some(2, 4, exportable_rule(World, class, 2), Rules),
    (   maybe(0.3)
    ->  exportable_rule(World, concept, 1, rule([Head:_|_], Body)),
        once(( member(Use, [type(_, Name), relation(_, _, Name)]), \+ Use \= Head )),
        functor(Head, _, Arity),
        arg(Arity, Head, Name),
        Concepts = [rule([Head:1.0], Body), rule([type(_, house):0.5], [Use])]
    ;   Concepts = []
    ),
    random_member(Default, [[], [otherwise(other)], [otherwise(tower)]]),
    append([Concepts, Rules, Default], Program),
    program_lpad(Program, Text).

exportable_rule(World, Kind, Size, Rule) :-
    repeat,
    valid_rule(World, Kind, Size, Rule),
    \+ ( sub_term(Term, Rule), subsumes_term(in_line(_, _, _), Term) ),
    !.

% Rules

valid_rule(World, Kind, Size, Rule) :-
    repeat,
    rule(World, Kind, Size, Raw),
    valid(Raw, Normal),
    ( Kind == class -> class_rule(Normal) ; concept_rule(Normal) ),
    !,
    % The learner's rules are in no particular order.
    Normal = rule(Heads, Ordered),
    random_permutation(Ordered, Body),
    Rule = rule(Heads, Body).

valid(Rule, Normal) :-
    catch(normal_statement(Rule, Normal), problem(_, _), fail).

rule(World, Kind, Size, rule(Heads, Body)) :-
    ( Kind == class -> Least = 0 ; Least = 1 ),
    random_between(Least, Size, Count),
    length(Parts, Count),
    body(World-Kind-Scene, Parts, [], [], 2, Size, Body),
    random_member(Probabilities, [[1.0], [1.0], [0.9], [0.125], [1.0e-5], [0.6, 0.3]]),
    maplist(head(World, Kind, Scene, Parts), Probabilities, Heads).

head(World, class, Scene, _, P, Head:P) :-
    word(World, class, Class),
    (   World = world(video, _), maybe(0.3)
    ->  random_member(Head, [starts(Scene, Class), ends(Scene, Class)])
    ;   maybe(0.2)
    ->  Head = veto(Scene, Class)
    ;   Head = type(Scene, Class)
    ).
head(World, concept, _, Parts, P, Head:P) :-
    random_member(X, Parts),
    random_member(Y, Parts),
    (   maybe(0.5)
    ->  word(World, new_type, Name), Head = type(X, Name)
    ;   word(World, new_relation, Name), Head = relation(X, Y, Name)
    ).

body(Setting, Own, Outer, Times0, Depth, Size, Body) :-
    Setting = World-Kind-Scene,
    ( Kind == class, maybe(0.25) -> some(1, 2, whole(World, Scene), Qualities) ; Qualities = [] ),
    maplist(description(World), Own, Descriptions),
    append(Own, Outer, Parts),
    ( Parts == [] -> Links = [] ; some(0, Size, link(World, Own, Parts), Links) ),
    convlist([relation(_, _, chain(_, T)), T]>>true, Links, New),
    append(New, Times0, Times),
    (   random_select(Later, Times, Others), random_member(Earlier, Others), maybe(0.7)
    ->  Soon = within(Earlier, Later, 2),
        random_member(Order, [[Earlier < Later], [Earlier < Later, Soon], [Soon]])
    ;   Order = []
    ),
    (   Depth > 0, Chance is 0.3 * Depth - 0.1, maybe(Chance)
    ->  some(1, Depth, nested(Setting, Parts, Times, Depth), Nested)
    ;   Nested = []
    ),
    append([Qualities, Links, Order, Nested|Descriptions], Body).

whole(World, Scene, Literal) :-
    random(Draw),
    (   Draw < 0.5
    ->  word(World, quality, Attribute-Value),
        Literal = quality(Scene, Value, Attribute)
    ;   ( Draw < 0.8 -> word(World, type, Type), Name = share(Type) ; word(World, number, Name) ),
        threshold(Name, Op, N),
        Literal = measure(Scene, Name, Op, N)
    ).

threshold(Name, Op, N) :-
    random_member(Op, [<, =<, >, >=]),
    Fractions = [0.5, 0.25, 0.4, 0.07, 0.125, 0, 1, 1.0e-5, 0.3333333333333333, 0.123456789],
    (   ( Name = share(_) ; Name == share ; maybe(0.7) )
    ->  random_member(N, Fractions)
    ;   random_member(N, [120, 1.5, 30.0, -2.5])
    ).

description(World, X, [object(X)|Literals]) :-
    word(World, type, Type),
    word(World, colour, Colour),
    unary(World, X, Other),
    convlist([Chance-Literal, Literal]>>maybe(Chance),
             [0.6-type(X, Type), 0.3-property(X, Colour, colour), 0.15-Other], Literals).

unary(World, X, measure(X, Name, Op, N)) :-
    maybe(0.35),
    !,
    word(World, number, Own),
    random_member(Name, [share, share, width, height, aspect, Own]),
    threshold(Name, Op, N).
unary(World, X, Literal) :-
    random_member(Kind, [type, colour, position, value]),
    word(World, Kind, Name),
    (   Kind == type
    ->  Literal = type(X, Name)
    ;   ( Kind == value -> word(World, attribute, Attribute) ; Attribute = Kind ),
        Literal = property(X, Name, Attribute)
    ).

link(World, Own, Parts, Literal) :-
    ( Own \== [], maybe(0.7) -> random_member(One, Own) ; random_member(One, Parts) ),
    exclude(==(One), Parts, Others),
    ( Others \== [], maybe(0.95) -> random_member(Two, Others) ; Two = One ),
    random_permutation([One, Two], [X, Y]),
    random(Draw),
    (   World = world(video, _), Draw < 0.6
    ->  ( X == Y -> word(World, motion, States) ; word(World, chain, States) ),
        Literal = relation(X, Y, chain(States, _))
    ;   X == Y, maybe(0.8)
    ->  unary(World, X, Literal)
    ;   Draw < 0.25
    ->  Literal = (X \= Y)
    ;   Draw < 0.3
    ->  threshold(distance, Op, N),
        Literal = measure(X, Y, distance, Op, N)
    ;   Draw < 0.45
    ->  word(World, attribute, Other),
        random_member(Attribute, [type, colour, Other]),
        random_member(Name, [same(Attribute), different(Attribute)]),
        Literal = relation(X, Y, Name)
    ;   word(World, relation, Name),
        Literal = relation(X, Y, Name)
    ).

nested(World, Parts, Times, Depth, Literal) :-
    Below is Depth - 1,
    random_member(Size, [1, 1, 2]),
    random(Draw),
    (   Draw < 0.45
    ->  branch(World, Parts, Times, Below, Size, Body),
        Literal = (\+ Body)
    ;   Draw < 0.67
    ->  some(2, 3, branch(World, Parts, Times, Below, 1), Bodies),
        Literal = or(Bodies)
    ;   Draw < 0.71
    ->  body(World, [V], Parts, Times, Below, 1, Body),
        random_member(N, [3, 3, 5]),
        Literal = in_line(V, Body, N)
    ;   Draw < 0.75
    ->  body(World, [V], Parts, Times, Below, 1, Many),
        body(World, [W], Parts, Times, Below, 1, Few),
        Literal = more(V, Many, W, Few)
    ;   random_member(Own, [[V], [V], [V, _]]),
        body(World, Own, Parts, Times, Below, Size, Body),
        random_member(Op, [>=, =<, =:=]),
        random_member(N, [0, 1, 1, 2, 2, 3, 21]),
        Literal = count(V, Body, Op, N)
    ).

branch(Setting, Parts, Times, Depth, Size, Body) :-
    random_member(Own, [[], [_], [_], [_], [_, _]]),
    body(Setting, Own, Parts, Times, Depth, Size, Body).

some(Least, Most, Goal, Items) :-
    random_between(Least, Most, Count),
    length(Items, Count),
    maplist(Goal, Items).

word(world(_, Names), Kind, Word) :-
    ( words(Kind, Names, Words) -> true ; words(Kind, plain, Words) ),
    random_member(Word, Words).

words(type, plain, [square, circle, box, ice]).
words(type, awkward,
      ['traffic light', object, 'Leg', skis, table, 'лошадь', a, 'it''s "x"\\', '3', top,
       photo, video, present, background, 'tall grass', sheep, half]).
words(colour, plain, [red, blue]).
words(colour, awkward, [orange, 'dark red', other, still, and]).
words(quality, plain,
      [focus-blurred, lighting-dark, shape-square, background-blue, shade-dark, season-winter,
       worn-true]).
words(quality, awkward, [focus-blurry, background-dark, background-light, type-a, of-'x y']).
words(number, plain, [brightness, weight]).
words(number, awkward, [background, different, 'max/min', distance]).
words(position, plain, [left, right, top, bottom, centre]).
words(attribute, plain, [size]).
words(attribute, awkward, [color, of, 'max/min']).
words(value, plain, [large, small, true]).
words(value, awkward, [then, b, '0.5']).
words(class, plain, [house, tower, other, scenery]).
words(class, awkward, [not, 'Hispanic-Muslim', '1', '家', a, mod, '', 'two\nlines', '[]']).
words(new_type, plain, [roof]).
words(new_type, awkward, [part, 'a roof']).
words(new_relation, plain, [supports, atop]).
words(new_relation, awkward, [inside, 'rests on']).
words(relation, plain,
      [ left_of, right_of, top_of, bottom_of, on, under, contain, directly_left_of, close_to,
        directly_right_of, directly_top_of, directly_bottom_of, larger_than, smaller_than,
        holds, behind ]).
words(relation, awkward, [left_of, contain, near, 'next to', to, above, touches]).
words(chain, plain, [[dc], [dc, po], [po, dc], [near], [star2_1, star2_2, star2_1], [gripped, dc],
                     [enter, exit], [exit], [po_over_2s], ['near_atmost_0.5s', close] ]).
words(motion, plain, [[still], [still, moving], [up, down], [spinning], [disappear],
                      [running], [still_atleast_1s, moving], [appear_under_90s] ]).

% Scenes

scene(World, scene(s, size(40, 40), Parts, Given)) :-
    random_between(0, 5, Count),
    findall(Part, (between(1, Count, N), Index is N - 1, part(World, Index, Part)), Parts),
    findall(Name-Bits,
            ( member(Name, [holds, behind, near, 'next to', to, above, touches]),
              Bits is random(1 << (Count * Count))
            ),
            Relations),
    findall(Fact,
            ( World = world(video, _), Fact = measure(fps)-2
            ; World = world(video, _), Fact = chain(States)-Occurrences,
              member(Kind, [chain, motion]), words(Kind, plain, All), member(States, All),
              findall(at(I, J, Time),
                      ( member(part(I, _, _), Parts), member(part(J, _, _), Parts),
                        ( I == J -> Kind == motion ; Kind == chain ),
                        maybe(0.5), random_between(0, 9, Time) ),
                      Occurrences)
            ),
            Chains),
    findall(quality(Attribute)-Value,
            ( World = world(_, Names), words(quality, Names, Qualities),
              member(Attribute-Value, Qualities), maybe(0.5) ),
            Words),
    findall(Row,
            ( World = world(_, Names), words(number, Names, Measures), member(Name, Measures),
              ( random(Number), Row = measure(Name)-Number
              ; length(Numbers, Count), maplist(random, Numbers), Row = measures(Name)-Numbers
              )
            ),
            Rows),
    append([Relations, Chains, Words, Rows], Given).

part(World, Index, part(Index, box(X, Y, Right, Bottom), [type-Type, colour-Colour, Name-Value])) :-
    maplist(word(World), [type, colour, attribute, value], [Type, Colour, Name, Value]),
    X is 8 * random(4), Y is 8 * random(4), Side is 4 << random(3),
    Right is X + Side, Bottom is Y + Side.
