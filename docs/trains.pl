% Which trains go east? The puzzle is Ryszard Michalski's; these trains are our own.

% train(Name, Direction, Cars), with each car as Length-Type-Load, from the front.
train(t1, east, [short-boxcar-coal, long-hopper-timber]).
train(t2, east, [long-boxcar-grain, short-boxcar-timber, short-hopper-coal]).
train(t3, east, [short-hopper-grain, short-boxcar-grain]).
train(t4, east, [long-hopper-coal, long-boxcar-coal, short-boxcar-timber]).
train(t5, east, [short-boxcar-grain, short-hopper-timber, long-hopper-grain]).
train(t6, east, [long-boxcar-timber, short-boxcar-coal]).
train(t7, east, [short-hopper-coal, long-hopper-grain, short-boxcar-coal]).
train(t8, east, [short-boxcar-timber, long-boxcar-grain]).
train(t9, west, [long-boxcar-coal, short-hopper-timber]).
train(t10, west, [short-hopper-grain, long-hopper-coal, long-boxcar-timber]).
train(t11, west, [long-hopper-timber, long-boxcar-grain]).
train(t12, west, [short-hopper-coal, short-hopper-grain, long-boxcar-coal]).
train(t13, west, [long-boxcar-grain, short-hopper-coal, long-hopper-timber]).
train(t14, west, [short-hopper-timber, short-hopper-coal]).
train(t15, west, [long-boxcar-timber, short-hopper-grain, short-hopper-timber]).
train(t16, west, [long-hopper-grain, long-boxcar-coal]).

car(Train/N, Car) :- train(Train, _, Cars), nth1(N, Cars, Car).

object(Train) :- train(Train, _, _).
object(Car) :- car(Car, _).

label(Train, Direction) :- train(Train, Direction, _).

type(Car, Type) :- car(Car, _-Type-_).

property(Car, Length, length) :- car(Car, Length-_-_).
property(Car, Load, load) :- car(Car, _-_-Load).

relation(Train, Train/N, contain) :- car(Train/N, _).
relation(Train/N, Train/M, pull) :- car(Train/N, _), car(Train/M, _), M =:= N + 1.
