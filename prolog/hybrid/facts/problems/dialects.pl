:- module(hybrid_problems_dialects, [read_problem/3]).
:- encoding(utf8).

/** <module> The problems of Popper, Aleph and cplint, in one form

A problem is a dict:

  - examples: Id-Label for each example.
  - heads: head(Label, Id, Atom), the atom that gives an example that label.
  - facts and rules: the background. Only ground unit clauses are facts.
  - models: Id-Fact for each fact within begin(model(Id)) and end(model(Id)).
  - modes: Name/Arity-Arguments for the predicates that are declared, where an argument
    is `key` for the example, sort(Type), or constant(Type) for a mode `#`.
  - allowed: the Name/Arity that rules may use, or `all`.
  - names: `local` where each example has its own names for its parts, else `global`.
*/

:- use_module(library(apply)).
:- use_module(library(assoc)).
:- use_module(library(lists)).
:- use_module(library(option)).
:- use_module(library(filesex), [directory_file_path/3]).
:- use_module(library(pairs)).
:- use_module(library(prolog_code), [comma_list/2]).
:- use_module(terms).

%!  read_problem(+Source, +Options, -Problem:dict) is det.
%
%   Source is a Popper folder, an Aleph `.b` file, or a program for Aleph's or cplint's pack.
%   The option fold(Name) keeps the examples of one of cplint's folds.

read_problem(Source, Options, Problem) :-
    (   exists_directory(Source)
    ->  popper(Source, Whole)
    ;   file_name_extension(Stem, b, Source)
    ->  aleph_files(Source, Stem, Whole)
    ;   file_terms(Source, Terms),
        (   memberchk((:- begin_in_pos), Terms)
        ->  section(pos, Terms, Positives, Others),
            section(neg, Others, Negatives, Background),
            aleph(Source, Background, Positives, Negatives, Whole)
        ;   ( memberchk(begin(model(_)), Terms) ; memberchk(output(_), Terms) )
        ->  cplint(Source, Terms, Whole)
        ;   refuse(Source, "this has no examples as Aleph or cplint writes them. For Popper, \c
                            name the folder that has bk.pl and exs.pl.", [])
        )
    ),
    (   option(fold(Fold), Options)
    ->  in_fold(Source, Fold, Whole, Problem)
    ;   Problem = Whole
    ).

in_fold(Source, Fold, Whole, Problem) :-
    (   memberchk(fold(Fold, Ids), Whole.facts)
    ->  include(keyed_by(Ids), Whole.examples, Examples),
        put_dict(examples, Whole, Examples, Problem)
    ;   refuse(Source, "no fact fold(~q, [...]) lists examples.", [Fold])
    ).

keyed_by(Ids, Id-_) :-
    memberchk(Id, Ids).

popper(Folder, Problem) :-
    maplist(directory_file_path(Folder), ['bk.pl', 'exs.pl', 'bias.pl'], [Known, Given, Biased]),
    file_terms(Given, Signed),
    (   memberchk((_ :- _), Signed)
    ->  refuse(Given, "a rule makes the examples, and no code is run. List them as facts.", [])
    ;   true
    ),
    findall(Atom, member(pos(Atom), Signed), Positives),
    findall(Atom, member(neg(Atom), Signed), Negatives),
    signed(Given, Positives, Negatives, Target),
    file_terms(Known, Background),
    (   exists_file(Biased)
    ->  bias_terms(Biased, Read),
        include(ground, Read, Bias)
    ;   Bias = []
    ),
    findall(Name-Arguments,
            ( member(type(Name, Tuple), Bias),
              comma_list(Tuple, Types),
              findall(sort(Type), member(Type, Types), Arguments)
            ),
            Modes),
    findall(Name/Arity, member(body_pred(Name, Arity), Bias), Allowed),
    targeted(Target, Background, Modes, Allowed, Problem).

aleph_files(File, Stem, Problem) :-
    file_terms(File, Background),
    aleph_examples(Stem, f, Positives),
    aleph_examples(Stem, n, Negatives),
    aleph(File, Background, Positives, Negatives, Problem).

aleph_examples(Stem, Extension, Atoms) :-
    atomic_list_concat([Stem, Extension], '.', File),
    (   Extension == n,
        \+ exists_file(File)
    ->  Atoms = []
    ;   file_terms(File, Terms),
        exclude(directive, Terms, Atoms)
    ).

directive((:- _)).
directive((?- _)).

section(Kind, Terms, Inside, Outside) :-
    atom_concat(begin_in_, Kind, Begin),
    atom_concat(end_in_, Kind, End),
    (   append(Before, [(:- Begin)|Rest], Terms),
        append(Inside, [(:- End)|After], Rest)
    ->  append(Before, After, Outside)
    ;   Inside-Outside = []-Terms
    ).

aleph(File, Background, Positives, Negatives, Problem) :-
    findall(Declared, member((:- Declared), Background), Directives),
    declarations(Directives, Modes, Allowed),
    (   classed(Directives, Positives, Negatives, Target)
    ->  true
    ;   signed(File, Positives, Negatives, Target)
    ),
    targeted(Target, Background, Modes, Allowed, Problem).

declarations(Terms, Modes, Allowed) :-
    include(ground, Terms, Declared),
    findall(Name-Arguments,
            ( member(Term, Declared),
              ( Term = modeh(_, Mode) ; Term = modeb(_, Mode) ; Term = mode(_, Mode) ),
              Mode =.. [Name|Marked],
              maplist(mode_argument, Marked, Arguments)
            ),
            Modes),
    findall(Indicator, member(determination(_, Indicator), Declared), Determined),
    (   Determined == []
    ->  findall(Name/Arity, (member(modeb(_, Mode), Declared), functor(Mode, Name, Arity)), Allowed)
    ;   Allowed = Determined
    ).

mode_argument(Marked, Argument) :-
    (   ( Marked = +Type ; Marked = -Type ),
        atom(Type)
    ->  Argument = sort(Type)
    ;   compound(Marked),
        arg(1, Marked, Type)
    ->  Argument = constant(Type)
    ;   Argument = constant(Marked)
    ).

%   A target is target(Name/Arity, Examples, Heads). Here its one argument is the example.
signed(File, Positives, Negatives, target(Name/1, Examples, [head(Name, Scene, Head)])) :-
    append(Positives, Negatives, Atoms),
    (   Atoms = [First|_],
        functor(First, Name, _),
        member(Atom, Atoms),
        \+ ( Atom =.. [Name, Id], identifier(Id) )
    ->  outside(File, Atom)
    ;   ( Positives == [] ; Negatives == [] )
    ->  refuse(File, "learning needs both positive and negative examples.", [])
    ;   Atoms = [First|_],
        functor(First, Name, _)
    ),
    ( Name == other -> Rest = rest ; Rest = other ),
    findall(Id-Label,
            (   member(Label-Side, [Name-Positives, Rest-Negatives]),
                member(Example, Side),
                arg(1, Example, Id)
            ),
            Examples),
    Head =.. [Name, Scene].

identifier(Id) :-
    atomic(Id),
    Id \== [].

%   As in class(dog, mammal), a second argument is declared to be the class, and each example
%   has just one. A negative example then only repeats that it has no other.
classed(Directives, Positives, Negatives, target(Name/2, Examples, Heads)) :-
    member(modeh(_, Mode), Directives),
    ground(Mode),
    Mode =.. [Name, +_, Second],
    (   Second = #(_)
    ;   member(Setting, [set(dependent, 2), aleph_set(dependent, 2)]),
        memberchk(Setting, Directives)
    ),
    !,
    maplist(id_class(Name), Positives, Pairs),
    list_to_set(Pairs, Examples),
    pairs_keys_values(Examples, Ids, Labels),
    is_set(Ids),
    list_to_assoc(Examples, Classes),
    forall(member(Atom, Negatives),
           ( id_class(Name, Atom, Id-Denied), get_assoc(Id, Classes, Own), Own \== Denied )),
    sort(Labels, Distinct),
    findall(head(Label, Scene, Head), (member(Label, Distinct), Head =.. [Name, Scene, Label]),
            Heads).

id_class(Name, Atom, Id-Class) :-
    Atom =.. [Name, Id, Class],
    identifier(Id),
    atom(Class).

targeted(target(Name/Arity, Examples, Heads), Background, Declared, Listed, Problem) :-
    (   member(Name-[sort(Key)|Others], Declared),
        length([_|Others], Arity)
    ->  maplist(keyed_mode(Key), Declared, Modes)
    ;   maplist(keyed_mode([]), Declared, Modes)
    ),
    exclude(about(Name/Arity), Background, Known),
    problem(Known, Listed, Base),
    put_dict(_{examples:Examples, heads:Heads, modes:Modes}, Base, Problem).

about(Name/Arity, Term) :-
    ( Term = (Head :- _) -> true ; Head = Term ),
    callable(Head),
    functor(Head, Name, Arity).

outside(File, Atom) :-
    refuse(File, "~W does not name one thing to classify by its parts. Relations \c
                  between examples, several targets, and programs on lists or numbers are \c
                  outside what Hybrid learns.", [Atom, [quoted(true), max_depth(8)]]).

keyed_mode(Key, Name-Arguments0, Name/Arity-Arguments) :-
    length(Arguments0, Arity),
    (   selectchk(sort(Key), Arguments0, key, Arguments)
    ->  true
    ;   Arguments = Arguments0
    ).

problem(Background, Listed, problem{facts:Facts, rules:Rules, allowed:Allowed, models:[],
                                    names:global}) :-
    exclude(directive, Background, Clauses),
    partition(fact, Clauses, Facts, Rules),
    (   Listed == []
    ->  Allowed = all
    ;   sort(Listed, Allowed)
    ).

fact(Term) :-
    Term \= (_ :- _),
    Term \= (_ --> _),
    callable(Term),
    ground(Term).

%   Without begin(model(Id)), each fact has its example's Id as one more, first argument.
cplint(File, Terms, Problem) :-
    without_theory(Terms, Plain),
    models(Plain, none, Ids, Inside, Outside),
    declarations(Outside, Declared, Listed),
    findall(Output, member(output(Output), Outside), Named),
    (   Named == []
    ->  findall(Name/Arity, (member(_-neg(Atom), Inside), functor(Atom, Name, Arity)), Denied),
        sort(Denied, Outputs)
    ;   Outputs = Named
    ),
    (   Outputs == []
    ->  refuse(File, "no fact output(Name/Arity) says what to learn.", [])
    ;   member(Name/Arity, Outputs),
        Arity > 1
    ->  outside(File, Name/Arity)
    ;   member(Name/_, Outputs),
        member((Head :- _), Outside),
        callable(Head),
        functor(Head, Name, _)
    ->  refuse(File, "a rule makes the examples, and no code is run. List them as facts.", [])
    ;   true
    ),
    (   Ids == []
    ->  findall(Id-Signed, (member(Term, Outside), keyed_output(Outputs, Term, Id, Signed)), Said),
        pairs_keys(Said, Keys),
        list_to_set(Keys, Every),
        exclude(keyed_output(Outputs), Outside, Background),
        maplist(with_key, Declared, Modes),
        findall(Name/More, (member(Name/Arity, Listed), More is Arity + 1), Keyed),
        append(Listed, Keyed, Allowed),
        Models = []
    ;   partition(own_output(Outputs), Inside, Said, Models),
        Every-Background-Allowed = Ids-Outside-Listed,
        maplist(keyed_mode([]), Declared, Modes)
    ),
    labelled(File, Every, Said, Examples, Atoms),
    maplist(head(Ids), Atoms, Heads),
    exclude(declaration, Background, Known),
    problem(Known, Allowed, Base),
    put_dict(_{examples:Examples, heads:Heads, modes:Modes, models:Models, names:local}, Base,
             Problem).

%   The theory to start from is no background.
without_theory(Terms, Plain) :-
    (   append(Before, [(:- begin_in)|Rest], Terms),
        append(_, [(:- end_in)|After], Rest)
    ->  append(Before, After, Outside)
    ;   Outside = Terms
    ),
    foldl(unlisted, Outside, Plain, []).

unlisted(Term) -->
    (   { Term = bg(Clauses), is_list(Clauses) }
    ->  foldl(unlisted, Clauses)
    ;   [Term]
    ).

declaration(Term) :-
    member(Indicator, [in/1, output/1, input/1, input_cw/1, modeh/2, modeh/4, modeb/2,
                       determination/2, lookahead/2]),
    about(Indicator, Term),
    !.

models([], _, [], [], []).
models([Term|Terms], Open, Ids, Inside, Outside) :-
    (   Term = begin(model(Id)),
        ground(Id)
    ->  Ids = [Id|More],
        models(Terms, model(Id), More, Inside, Outside)
    ;   Term = end(model(_))
    ->  models(Terms, none, Ids, Inside, Outside)
    ;   Open = model(Id),
        fact(Term)
    ->  Inside = [Id-Term|More],
        models(Terms, Open, Ids, More, Outside)
    ;   Outside = [Term|More],
        models(Terms, Open, Ids, Inside, More)
    ).

own_output(Outputs, _-Term) :-
    ( Term = neg(Atom) -> true ; Atom = Term ),
    functor(Atom, Name, Arity),
    memberchk(Name/Arity, Outputs).

keyed_output(Outputs, Term) :-
    keyed_output(Outputs, Term, _, _).

keyed_output(Outputs, Term, Id, Signed) :-
    fact(Term),
    ( Term = neg(Keyed) -> Signed = neg(Atom) ; Keyed-Signed = Term-Atom ),
    Keyed =.. [Name, Id|Arguments],
    Atom =.. [Name|Arguments],
    own_output(Outputs, Id-Atom).

with_key(Name-Arguments, Name/Arity-[key|Arguments]) :-
    length([key|Arguments], Arity).

%   An example's class is the one output atom that is true in it, if any.
labelled(File, Ids, Said, Examples, Atoms) :-
    findall(Id-Atom, (member(Id-Atom, Said), Atom \= neg(_)), Pairs),
    sort(Pairs, True),
    (   nextto(Id-First, Id-Second, True)
    ->  refuse(File, "the example ~q is both ~q and ~q, and Hybrid gives each one class.",
               [Id, First, Second])
    ;   True == []
    ->  refuse(File, "learning needs both positive and negative examples.", [])
    ;   pairs_values(True, All),
        sort(All, Atoms),
        list_to_assoc(True, Classes),
        maplist(example(Classes), Ids, Examples)
    ).

example(Classes, Id, Id-Label) :-
    (   get_assoc(Id, Classes, Atom)
    ->  label(Atom, Label)
    ;   Label = other
    ).

label(Atom, Label) :-
    ( Atom =.. [_, Value] -> true ; Value = Atom ),
    format(atom(Label), "~w", [Value]).

head(Models, Atom, head(Label, Scene, Head)) :-
    label(Atom, Label),
    (   Models == []
    ->  Atom =.. [Name|Arguments],
        Head =.. [Name, Scene|Arguments]
    ;   Head = Atom
    ).
