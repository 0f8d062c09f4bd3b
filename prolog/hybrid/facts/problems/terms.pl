:- module(hybrid_problems_terms, [file_terms/2, bias_terms/2, refuse/3]).
:- encoding(utf8).

/** <module> Another learner's files, read as data

Nothing in a file is run. Of its directives, only those that declare an operator or
load a file beside it are heeded, by reading on with that operator or in that file.
*/

:- use_module(library(apply)).
:- use_module(library(lists)).
:- use_module(library(modules), [in_temporary_module/3]).
:- use_module(library(readutil), [read_file_to_string/3]).

%!  refuse(+File, +Format, +Arguments) is det.
%
%   Raise the error that says what is wrong with File.

refuse(File, Format, Arguments) :-
    format(string(Cause), Format, Arguments),
    format(string(Text), "~w: ~w", [File, Cause]),
    throw(hybrid_error(Text)).

%!  file_terms(+File, -Terms:list) is det.
%
%   Terms are the clauses and directives of File, and of the files that it loads.

file_terms(File, Terms) :-
    in_temporary_module(Module, operators(Module), included([], Module, File, Terms, [])).

operators(Module) :-
    forall(member(op(Priority, Type, Name),
                  [op(500, fy, #), op(500, fy, -#), op(500, fy, *), op(700, xfx, ::)]),
           op(Priority, Type, Module:Name)),
    op(700, xfx, Module:[#=, #\=, #<, #>, #=<, #>=]).

included(Seen, Module, File, Terms, Rest) :-
    absolute_file_name(File, Path),
    (   memberchk(Path, Seen)
    ->  Terms = Rest
    ;   \+ exists_file(File)
    ->  refuse(File, "no such file.", [])
    ;   setup_call_cleanup(open(File, read, In, [encoding(utf8), bom(true)]),
                           terms(reading(In, File, [Path|Seen], Module), Terms, Rest),
                           close(In))
    ).

terms(Reading, Terms, Rest) :-
    Reading = reading(In, File, _, Module),
    catch(read_term(In, Term, [module(Module), quasi_quotations(_), double_quotes(atom)]),
          error(syntax_error(Cause), Place),
          misread(File, Cause, Place)),
    (   Term == end_of_file
    ->  Terms = Rest
    ;   var(Term)
    ->  terms(Reading, Terms, Rest)
    ;   Terms = [Term|More],
        heeded(Term, Reading, More, Later),
        terms(Reading, Later, Rest)
    ).

misread(File, Cause, Place) :-
    ( arg(2, Place, Line) -> true ; Line = '?' ),
    format(atom(Where), "~w:~w", [File, Line]),
    refuse(Where, "this is not Prolog (~w).", [Cause]).

heeded((:- Directive), reading(_, File, Seen, Module), Terms, Rest) :-
    ground(Directive),
    (   Directive = op(Priority, Type, Names)
    ->  flatten([Names], All),
        forall(( member(Name, All), atom(Name) ),
               catch(op(Priority, Type, Module:Name), error(_, _), true)),
        Terms = Rest
    ;   loads(Directive, Names)
    ->  flatten([Names], All),
        convlist(beside(File), All, Files),
        foldl(included(Seen, Module), Files, Terms, Rest)
    ),
    !.
heeded(_, _, Terms, Terms).

loads([Name|Names], [Name|Names]).
loads(consult(Names), Names).
loads(ensure_loaded(Names), Names).
loads(include(Name), Name).

beside(File, Name, Path) :-
    ( atom(Name) ; Name = _/_ ),
    !,
    absolute_file_name(File, From),
    (   absolute_file_name(Name, Path, [relative_to(From), extensions([pl, '']), access(read),
                                        file_errors(fail)]),
        exists_file(Path)
    ->  true
    ;   refuse(File, "it loads ~w, which is not there.", [Name])
    ).

%!  bias_terms(+File, -Terms:list) is det.
%
%   Terms are what Prolog can read of Popper's bias file, which is an answer set program.

bias_terms(File, Terms) :-
    read_file_to_string(File, Text, [encoding(utf8), bom(true)]),
    split_string(Text, "\n", "", Lines),
    maplist(without_trailing_commas, Lines, Mended),
    atomic_list_concat(Mended, '\n', Prolog),
    setup_call_cleanup(open_string(Prolog, In), readable(In, Terms), close(In)).

%   A tuple of one is written (a,).
without_trailing_commas(Line, Mended) :-
    split_string(Line, ",", " \t\r", [First|Pieces]),
    foldl(rejoined, Pieces, First, Mended).

rejoined(Piece, Before, Joined) :-
    (   sub_string(Piece, 0, _, _, ")")
    ->  string_concat(Before, Piece, Joined)
    ;   atomics_to_string([Before, ",", Piece], Joined)
    ).

readable(In, Terms) :-
    (   read_term(In, Term, [syntax_errors(quiet), quasi_quotations(_)])
    ->  (   Term == end_of_file
        ->  Terms = []
        ;   Terms = [Term|Rest],
            readable(In, Rest)
        )
    ;   at_end_of_stream(In)
    ->  Terms = []
    ;   readable(In, Terms)
    ).
