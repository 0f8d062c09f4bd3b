:- module(hybrid_qualities,
          [ quality_word/2,
            quality_meant/3,
            common_adjective/1,
            background_attribute/2,
            background_meant/2,
            aspect_words/3,
            ignorable_quality/1,
            scene_word/2
          ]).
:- encoding(utf8).

/** <module> The words for a whole image, and for what can be ignored in it

The qualities are those of hybrid/perception/qualities.py, and a test holds the two together.
*/

:- use_module(library(lists), [member/2]).
:- use_module(lexicon, [common_colour/1]).

%!  quality_word(?Value, ?Attribute) is nondet.
%
%   "The image is Value" says that it has Value for Attribute.

quality_word(blurred,    focus).
quality_word(sharp,      focus).
quality_word(dark,       lighting).
quality_word(bright,     lighting).
quality_word(grey,       palette).
quality_word(colourful,  palette).
quality_word(noisy,      grain).
quality_word(compressed, compression).
quality_word(wide,       shape).
quality_word(tall,       shape).
quality_word(square,     shape).

%!  quality_meant(+Word, -Value, -Attribute) is semidet.
%
%   As quality_word/2, for any word that people use for Value.

quality_meant(Word, Value, Attribute) :-
    ( also_said(Own, Words), memberchk(Word, Words) -> Value = Own ; Value = Word ),
    quality_word(Value, Attribute).

%!  common_adjective(+Word) is semidet.
%
%   Word is sure to be an adjective, and so needs no "is" before it.

common_adjective(Word) :-
    ( common_colour(Word) -> true ; quality_meant(Word, _, _) ).

also_said(blurred,    [blurry, fuzzy, unfocused, unfocussed, 'out-of-focus']).
also_said(sharp,      [crisp, focused, focussed, 'in-focus']).
also_said(dark,       [dim, underexposed, 'dimly-lit']).
also_said(bright,     [overexposed, 'brightly-lit']).
also_said(grey,       [gray, greyscale, grayscale, monochrome, colourless, colorless,
                       'black-and-white']).
also_said(colourful,  [colorful, vivid, saturated]).
also_said(noisy,      [grainy]).
also_said(compressed, [blocky]).

%!  background_attribute(+Value, ?Attribute) is semidet.
%
%   "The image has a Value background" is about Attribute.

background_attribute(Value, Attribute) :-
    ( memberchk(Value, [pale, dark]) -> Attribute = shade ; Attribute = background ).

%!  background_meant(+Word, -Value) is det.

background_meant(Word, Value) :-
    ( memberchk(Word-Own, [light-pale, bright-pale, gray-grey]) -> Value = Own ; Value = Word ).

%!  aspect_words(?What, ?Use, ?Word) is nondet.
%
%   Word names What, which an image has and which is no type of part.

aspect_words(background,          usual,   background).
aspect_words(colour,              usual,   colour).
aspect_words(position,            usual,   position).
aspect_words(quality(brightness), usual,   brightness).
aspect_words(quality(contrast),   usual,   contrast).
aspect_words(quality(saturation), usual,   saturation).
aspect_words(quality(sharpness),  usual,   sharpness).
aspect_words(quality(noise),      usual,   noise).
aspect_words(quality(blockiness), usual,   blockiness).
aspect_words(quality(warmth),     usual,   warmth).
aspect_words(quality(greenness),  usual,   greenness).
aspect_words(quality(resolution), usual,   resolution).
aspect_words(quality(shape),      usual,   shape).
aspect_words(What,                variant, Word) :-
    also_called(What, Words),
    member(Word, Words).

also_called(background,          [backgrounds, bg, backdrop, surroundings, context]).
also_called(colour,              [colours, color, colors, hue, colouring, coloring]).
also_called(position,            [positions, location, locations, placement]).
also_called(quality(brightness), [lighting, exposure, darkness, illumination]).
also_called(quality(saturation), [colourfulness, colorfulness]).
also_called(quality(sharpness),  [blur, focus, blurriness, blurring]).
also_called(quality(noise),      [grain, graininess]).
also_called(quality(blockiness), [compression]).
also_called(quality(warmth),     [tint]).

%!  ignorable_quality(?Name) is nondet.

ignorable_quality(Name) :-
    aspect_words(quality(Name), usual, _).

%!  scene_word(?Noun, ?Medium) is nondet.
%
%   "The Noun" is the whole scene, unless a part of that type was introduced.

scene_word(photo,      image).
scene_word(picture,    image).
scene_word(photograph, image).
scene_word(pic,        image).
scene_word(drawing,    image).
scene_word(video,      video).
scene_word(clip,       video).
