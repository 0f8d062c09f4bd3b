name(hybrid).
title('Learn probabilistic rules from facts, say them in English, and parse edits back').
version('0.1.0').
keywords([ilp, lpad, 'controlled natural language', explanation]).
requires(prolog >= '9.0.4').
