:- module(hybrid_bridge, [start/0, submit/4, receive/2, cancel/1]).
:- encoding(utf8).

/** <module> Prolog's side of the bridge

Requests run in one worker thread, while Python polls for the reply. So Python
stays free to show progress and to hear Ctrl-C, and whichever Python thread
calls, it finds the same stored scenes.
*/

:- use_module(library(http/json), [json_write_dict/3]).

:- dynamic worker/2.                    % Thread, queue of its messages

%!  start is det.
%
%   Start the worker.

start :-
    message_queue_create(Outbox),
    thread_create(serve(Outbox), Thread, [detached(true), stack_limit(8_000_000_000)]),
    retractall(worker(_, _)),
    assertz(worker(Thread, Outbox)).

%!  submit(+Request:integer, +File:string, +Goal:string, +Terms:list(pair)) is det.
%
%   Queue Goal, less its last argument. Terms holds the text of each of its variables.
%   Names travel as strings: an atom that only a message holds can be collected on the way.

submit(Request, File, Goal, Terms) :-
    worker(Thread, _),
    thread_send_message(Thread, request(Request, File, Goal, Terms)).

%!  receive(+Request:integer, -Message:string) is det.
%
%   Message is the next JSON object about Request, or an empty one after a short wait.

receive(Request, Message) :-
    worker(_, Outbox),
    (   thread_get_message(Outbox, About-Text, [timeout(0.1)]),
        About == Request
    ->  Message = Text
    ;   Message = "{}"
    ).

%!  cancel(+Request:integer) is det.
%
%   Stop Request, if it is still running.

cancel(Request) :-
    worker(Thread, _),
    thread_signal(Thread, abandon(Request)).

abandon(Request) :-
    (   nb_current(hybrid_request, Request-_)
    ->  throw(cancelled)
    ;   true
    ).

%   A new thread of SWI-Prolog 9.2.9 refuses to shift integers past 1,000 bytes. The
%   learner's sets are garbage at once, and room for them spares most collections.
serve(Outbox) :-
    set_prolog_flag(max_integer_size, infinite),
    set_prolog_stack(global, min_free(500_000)),
    repeat,
    catch(serve_one(Outbox), cancelled, true),
    fail.

serve_one(Outbox) :-
    thread_get_message(request(Request, File, Goal, Terms)),
    nb_setval(hybrid_request, Request-Outbox),
    catch(answer(File, Goal, Terms), Error, complain(Error)),
    !.

answer(File, Text, Terms) :-
    loaded(File, Module),
    term_string(Goal, Text, [variable_names(Names)]),
    read_terms(Terms, Names),
    (   call(Module:Goal, Reply)
    ->  send(_{reply:Reply})
    ;   send(_{fault:"failed"})
    ).

read_terms([], _).
read_terms([Name-Text|Terms], Names) :-
    atom_string(Variable, Name),
    memberchk(Variable=Term, Names),
    term_string(Term, Text),
    read_terms(Terms, Names).

:- dynamic file_module/2.

loaded(File, Module) :-
    file_module(File, Module),
    !.
loaded(File, Module) :-
    module_property(hybrid_bridge, file(Here)),
    atomic_list_concat(['../', File, '.pl'], Relative),
    absolute_file_name(Relative, Path, [relative_to(Here)]),
    sig_atomic(use_module(Path, [])),
    module_property(Module, file(Path)),
    assertz(file_module(File, Module)).

complain(hybrid_error(Text)) :-
    !,
    text_to_string(Text, String),
    send(_{refusal:String}).
complain(error(resource_error(c_stack), _)) :-
    !,
    send(_{refusal:"This is nested too deeply for Prolog to read."}).
complain(error(resource_error(Resource), Context)) :-
    ( Resource == memory ; Resource == no_memory ; is_dict(Context, stack_overflow) ),
    !,
    send(_{refusal:"This needs more memory than Prolog has, which is at most 8 GB."}).
complain(Error) :-
    format(string(Text), "~W", [Error, [quoted(true), max_depth(12)]]),
    send(_{fault:Text}).

send(Message) :-
    nb_getval(hybrid_request, Request-Outbox),
    with_output_to(string(Text), json_write_dict(current_output, Message, [width(0)])),
    thread_send_message(Outbox, Request-Text).

:- multifile user:message_hook/3.

user:message_hook(hybrid_progress(Done), silent, _) :-
    nb_current(hybrid_request, _),
    send(_{progress:Done}).
