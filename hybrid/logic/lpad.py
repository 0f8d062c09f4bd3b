"""LPAD text to a program. Lark reads it as data, and Prolog checks what the terms mean."""

import math
import re
from collections import Counter
from functools import cache

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedToken, v_args

from hybrid.files import shipped
from hybrid.logic.bridge import Raw, atom, call
from hybrid.logic.syntax import RuleError

MAX_BRACKETS = 40
MAX_TOKENS = 50_000
"""In one clause."""

_ESCAPE = re.compile(r"\\x([0-9a-fA-F]+)\\|\\u([0-9a-fA-F]{4})|\\(.)|''|\"\"")
_CONTROLS = {"n": "\n", "t": "\t", "r": "\r"}
_TERMINALS = {
    "_IF": '":-"',
    "_NOT": '"\\+"',
    "_DECLARATION": "a name",
    "ANNOTATION": '":"',
    "COMPARISON": "a comparison",
    "DIVIDED": '"/"',
    "VARIABLE": "a variable",
    "ATOM": "a name",
    "QUOTED": "a name",
    "NUMBER": "a number",
    "$END": "the end",
}


def read_lpad(text: str, source: str) -> str:
    """The term of the program that `text` writes, validated and in normal form."""
    clauses, starts = _clauses(text, source)
    reply = call("api/language", "read_lpad", [Raw(clause) for clause in clauses])
    if "term" not in reply:
        start = starts[reply["clause"]]
        # The reason quotes the term at fault, whose name is enough to find one that is not ours.
        named = re.match(
            r"(?!(?:type|veto|starts|ends|object|property|relation|quality|measure)\()\w+\(",
            reply["reason"],
        )
        start = max(start, text.find(named[0], start)) if named else start
        raise RuleError.at(source, text, (start, start + 1), reply["reason"])
    return str(reply["term"])


def _clauses(text: str, source: str) -> tuple[list[str], list[int]]:
    """Each clause as canonical Prolog text, and the offset at which it starts."""
    parser = _parser().parse_interactive(text)
    starts: list[int] = []
    clause: list[Token] = []
    depth = end = 0
    try:
        for token in parser.iter_parse():
            start, end = token.start_pos or 0, token.end_pos or 0
            if not clause:
                starts.append(start)
            clause.append(token)
            if token == ".":
                _refuse_capitalised_names(clause, text, source)
                clause = []
            depth += (token in ("(", "[")) - (token in (")", "]"))
            if fault := _fault(token, depth, len(clause)):
                raise RuleError.at(source, text, (start, end), fault)
        return parser.feed_eof(), starts
    except UnexpectedCharacters as error:
        place = int(error.pos_in_stream or 0)
        found, span = text[place], (place, place + 1)
        reason = "This quotation mark is not closed." if found in "'\"" else _unwelcome(found)
    except UnexpectedToken as error:
        if error.token.type == "$END":
            span, reason = (end, end), "The clause stops too early."
        else:
            span, reason = (error.token.start_pos, error.token.end_pos), _unwelcome(error.token)
    expected = sorted({_describe(name) for name in parser.accepts()})
    advice = f"Expected {' or '.join(expected)}."
    if re.match(r"(?i)\s*(if|otherwise)\s", text):
        advice += "\nThis looks like English, which belongs in a .txt file."
    raise RuleError.at(source, text, span, reason, advice, expected)


def _refuse_capitalised_names(clause: list[Token], text: str, source: str) -> None:
    """In `type(B, Triangle)`, the variable would silently match every type."""
    uses = Counter(map(str, clause))
    for functor, comma, word in zip(clause, clause[3:], clause[4:], strict=False):
        named = (
            functor in ("type", "veto", "starts", "ends", "property", "quality") and comma == ","
        )
        if named and uses[word] == 1 and word[0].isupper() and word[1:2].isalpha():
            raise RuleError.at(
                source,
                text,
                (word.start_pos or 0, word.end_pos or 0),
                f"{word} is a variable, and occurs only here.",
                f"For a name, write '{word}' or {word.lower()}. For any value, write _.",
            )


def _fault(token: Token, depth: int, length: int) -> str | None:
    if depth > MAX_BRACKETS:
        return f"Brackets nest more than {MAX_BRACKETS} deep."
    if length > MAX_TOKENS:
        return f"This clause has more than {MAX_TOKENS:,} tokens."
    if token.type == "NUMBER" and (len(token) > 100 or not math.isfinite(float(token))):
        return "This number is too large."
    return None


def _unwelcome(found: str) -> str:
    return f'"{found if found.isprintable() else ascii(str(found))[1:-1]}" cannot come here.'


def _describe(terminal: str) -> str:
    return _TERMINALS.get(terminal) or f'"{_parser().get_terminal(terminal).pattern.value}"'


def _unescape(quoted: str) -> str:
    def meant(match: re.Match[str]) -> str:
        if digits := match[1] or match[2]:
            return chr(min(int(digits, 16), 0x10FFFF))
        if match[3]:
            return _CONTROLS.get(match[3], match[3])
        return quoted[0] if match[0][0] == quoted[0] else match[0]

    return _ESCAPE.sub(meant, quoted[1:-1])


def _nested(operator: str, items: tuple[str, ...]) -> str:
    opening = "".join(f"'{operator}'({item}," for item in items[:-1])
    return opening + items[-1] + ")" * (len(items) - 1)


@v_args(inline=True)
class _Terms(Transformer):
    """Writes each term again with every name quoted, so that no text of the file is read twice."""

    def start(self, *clauses: str) -> list[str]:
        return list(clauses)

    def fact(self, head: str) -> str:
        return head

    def rule(self, head: str, body: str) -> str:
        return f"':-'({head},{body})"

    def directive(self, body: str) -> str:
        return f"':-'({body})"

    def declaration(self, predicates: str) -> str:
        return f"':-'(dynamic({predicates}))"

    def disjunction(self, *items: str) -> str:
        return _nested(";", items)

    def conjunction(self, *items: str) -> str:
        return _nested(",", items)

    def negated(self, goal: str) -> str:
        return f"not({goal})"

    def infix(self, left: str, operator: Token, right: str) -> str:
        return f"{atom(str(operator))}({left},{right})"

    def compound(self, name: str, arguments: str) -> str:
        return f"{name}({arguments})" if name.startswith("'") else f"call({name},{arguments})"

    def sequence(self, arguments: str = "") -> str:
        return f"[{arguments}]"

    def arguments(self, *items: str) -> str:
        return ",".join(items)

    def variable(self, name: Token) -> str:
        return "_" if name == "_" else f"V{name.encode().hex()}"

    def number(self, digits: Token) -> str:
        return str(int(digits)) if digits.lstrip("-").isdigit() else f"{float(digits):.17e}"

    def atom(self, name: Token) -> str:
        return self.variable(name) if name[0].isupper() else atom(str(name))

    def quoted(self, name: Token) -> str:
        return atom(_unescape(name))


@cache
def _parser() -> Lark:
    grammar = (shipped("grammar") / "lpad.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer="basic", transformer=_Terms())
