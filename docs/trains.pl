% Which trains go east? The puzzle is Ryszard Michalski's; these trains are our own.

% train(Name, Direction, Cars), with each car as Length-Roof-Load, from the front.
train(t1, east, [short-closed-coal, long-open-timber]).
train(t2, east, [long-closed-grain, short-closed-timber, short-open-coal]).
train(t3, east, [short-open-grain, short-closed-grain]).
train(t4, east, [long-open-coal, long-closed-coal, short-closed-timber]).
train(t5, east, [short-closed-grain, short-open-timber, long-open-grain]).
train(t6, east, [long-closed-timber, short-closed-coal]).
train(t7, east, [short-open-coal, long-open-grain, short-closed-coal]).
train(t8, east, [short-closed-timber, long-closed-grain]).
train(t9, west, [long-closed-coal, short-open-timber]).
train(t10, west, [short-open-grain, long-open-coal, long-closed-timber]).
train(t11, west, [long-open-timber, long-closed-grain]).
train(t12, west, [short-open-coal, short-open-grain, long-closed-coal]).
train(t13, west, [long-closed-grain, short-open-coal, long-open-timber]).
train(t14, west, [short-open-timber, short-open-coal]).
train(t15, west, [long-closed-timber, short-open-grain, short-open-timber]).
train(t16, west, [long-open-grain, long-closed-coal]).

car(Train/N, Car) :- train(Train, _, Cars), nth1(N, Cars, Car).

object(Train) :- train(Train, _, _).
object(Car) :- car(Car, _).

label(Train, Direction) :- train(Train, Direction, _).

type(Car, car) :- car(Car, _).

property(Car, Length, length) :- car(Car, Length-_-_).
property(Car, Roof, roof) :- car(Car, _-Roof-_).
property(Car, Load, load) :- car(Car, _-_-Load).

relation(Train, Train/N, contain) :- car(Train/N, _).
relation(Train/N, Train/M, pull) :- car(Train/N, _), car(Train/M, _), M =:= N + 1.
