"""What tests look like in JavaScript and TypeScript, Rust, Go, and C and C++."""

from __future__ import annotations

import re

from autoresearch.rules.frozen import tokens
from autoresearch.rules.frozen.braces import Dialect
from autoresearch.rules.frozen.tokens import CHARACTER, STRING, Statement


def _javascript_imports(part: Statement) -> dict[str, str]:
    shape = r'import (?!\(|\. )(?:type )?(.*?) ?(?:from )?""$|(?:const|let|var) ([^=]+) = require \( "" \)$'
    hit = re.match(shape, part.bare)
    if not hit:
        return {}
    module = next(token.text[1:-1] for token in part.tokens if token.is_literal)
    whole, _, named = (hit[1] or hit[2] or "").partition("{")
    specs = [f"default {whole.strip(' ,')}"] * bool(whole.strip() or not named) + named.rstrip("} ").split(",")
    return {f"{module} {spec.strip()};": spec.split(" ")[-1] or spec.split()[-1] for spec in specs if spec.strip()}


def _go_imports(part: Statement) -> dict[str, str]:
    if part.words[0] != "import":
        return {}
    found = {}
    for before, token in zip(part.tokens, part.tokens[1:]):
        if token.is_literal:
            alias = "" if before.is_literal or before.text in ("import", "(", ";") else before.text
            found[f"{alias} {token.text}"] = alias or token.text[1:-1].rpartition("/")[2]
    return found


def _rust_imports(part: Statement) -> dict[str, str]:
    if part.words[0] != "use":
        return {}
    found, prefixes, path = {}, [""], ""
    for word in [*part.words[1:], ","]:
        if word == "{":
            prefixes.append(prefixes[-1] + path)
        elif word in (",", "}"):
            if path:
                found[prefixes[-1] + path] = re.split(r"::| as ", path)[-1].replace("self", "")
            prefixes = prefixes[:-1] or [""] if word == "}" else prefixes
        path = "" if word in ("{", ",", "}") else path + (" as " if word == "as" else word)
    return found


def _c_imports(part: Statement) -> dict[str, str]:
    return {part.bare: ""} if re.match(r"# ?include\b", part.bare) else {}


_JS_TEST = (
    r'(?:await )?(?:(?:test|it|specify)\b|(?!describe|suite|context)[\w .]{1,40} \( "" , (?:async|function|\(|\w+ =>))'
)
_JS_SUITE = r"(?:\w+ \. )?(?:describe|suite|context)\b|if \( import \. meta \. vitest\b"
_JS_PATCH = r'(?!process \. env|module \. exports|exports )[\w$]+(?: \( "" \))?(?: \. [\w$]+| \[ \S+ \])+ = '
JAVASCRIPT = Dialect(
    lexer=tokens.lexer(
        STRING
        + r"|(?<![\w\\])'(?:\\[\s\S]|[^'\\\n])*'|(?<=from)'[^'\n]*'|(?<!\\)`(?:\\[\s\S]|[^`\\])*`"
        # A slash after an operator starts a regular expression.
        + r"|(?:(?<=[(,=:!&|?\[])|(?<=[,=:&|?>] )|(?<=return )|^[ \t]{1,80})"
        + r"/(?![/*>])(?:\\.|\[(?:\\.|[^\]\\\n]){0,200}\]|[^/\\\[\n]){1,500}/"
    ),
    lines_end=True,
    imports=_javascript_imports,
    declares=r"(?:export )?(?:async )?(?:(?:const|let|var) (\{[^=]*\}|\[[^=]*\]|[\w$]+)"
    r"|(?:function|class)(?: \*)? ([\w$]+))",
    local=r"\b(?:const|let|var) (\{[^=;]{0,200}\}|\[[^=;]{0,200}\]|[\w$]+)|\( ([\w$ ,]{1,200}) \) =>|([\w$]{1,80}) =>",
    suite=_JS_SUITE,
    test=f"^{_JS_TEST}",
    assertion=r"\b(?:(?:assert\w*|expect\w*|(?:[sS]trict|[dD]eep|not)*[eE]qual|ok|throws|rejects|match)(?: \. \w+){0,2}"
    r"|t \. (?!test|plan|end|pass|log|mock|diagnostic|skip|todo|after|before|teardown|timeout)\w+) \("
    r"|(?P<always>\. should \.)",
    welcome=rf'^(?:{_JS_TEST}|{_JS_SUITE}|(?:export )?(?:const|let|var|(?:async )?function|class|type|interface) |""$'
    r"|(?:await )?(?:assert|expect|check)|\w+ \. run \( \)$|(?:for |\{ |.{0,2000}\. forEach \( ))",
    unwelcome=r"\. only [(.]|\bonly : (?!false)|\b(?:fit|fdescribe) \( \"\"|\bprocess \. (?:exit|reallyExit|on|once) \("
    r"|^(?:\w+ \. )?(?:before|after)(?:Each|All)? [(.]|^(?:expect \. extend|test \. run)\b|\b(?:jest|vi) \. mock \("
    r"|^(?:for |\{ |\[ )(?!.*\b(?:test|it|describe|assert|expect)\b)|^(?:assert|expect)\w*(?: \. \w+)* = "
    r"|^(?:const|let|var) [\w$]+ = \(? ?[\w$]+(?: \. [\w$]+)+ = ",
    embedded=r"if \( import \. meta \. vitest\b",
    intrusive=rf"^(?!global|window){_JS_PATCH}|^process \. exit \( 0? ?\)|^(?:Object \. assign|mock \. method) \(",
)

_ATTRIBUTES = r"(?:# (?:! )?\[ [^\]]{0,400}\] )*"
_RUST_ITEM = _ATTRIBUTES + r"(?:pub (?:\( [\w :]+\) )?)?"
_RUST_TEST = r"# \[ (?:\w+ :: )?(?:test|rstest|test_case|bench|quickcheck) "
RUST = Dialect(
    lexer=tokens.lexer(r'\bb?r(?P<hashes>#*)"[\s\S]*?(?:"(?P=hashes)|\Z)|(?<!\\)"(?:\\[\s\S]|[^"\\])*"|' + CHARACTER),
    lines_end=False,
    imports=_rust_imports,
    declares=_RUST_ITEM
    + r"(?:(?:async|unsafe|const) )*(?:fn|struct|enum|const|static|type|trait|mod|macro_rules !) (?:mut )?(\w+)",
    local=r"\b(?:let|for) (?:mut )?(\([\w ,]{1,200}\)|\w+)|\| ([\w ,&]{1,200}) \|",
    suite=_RUST_ITEM + r"mod \w+ \{",
    test=f"^{_ATTRIBUTES}{_RUST_TEST}",
    assertion=r"\b\w{0,20}assert\w* ! \(|(?P<always>\b(?:should_panic|panic !|unwrap_err|expect_err))",
    welcome="",
    unwelcome=r"^# ! \[ cfg|\bexit \( 0 \)|# \[ (?:ctor|macro_use \] (?:pub )?mod)",
    embedded=rf"{_ATTRIBUTES}(?:{_RUST_TEST}|# \[ cfg \( (?:all \( )?test )",
)

GO = Dialect(
    lexer=tokens.lexer(
        f"{STRING}|`[^`]*`|{CHARACTER}",
        directive=r"//go:build.*|// ?\+build.*|// ?(?i:(?:unordered )?output):.*(?:\n[ \t]*//.*)*",
    ),
    lines_end=True,
    imports=_go_imports,
    declares=r"(?:func|type) (\w+)|(?:var|const) (\( .*|\w+(?: , \w+)*)",
    local=r"((?:\w{1,80} , ){0,8}\w{1,80}) :=|\bvar (\w+)",
    suite="(?!)",
    test=r"^func (?:Test(?!Main )|Example|Fuzz)",
    assertion=r"\b(?:assert|require)\w*(?: \. \w+)? \("
    r"|(?P<always>\b\w{1,3} \. (?:Error|Fatal|Fail)\w* \( (?!\) [=!])|[oO]utput:)",
    welcome=r"^(?:func|var|const|type) ",
    unwelcome=r"^func init \(|\bos \. Exit \(|^var _ = ",
    intrusive=r"^func TestMain \(",
)

_C_TEST = r"(?:TEST|TEST_[FP]|TYPED_TEST|TEST_CASE|SCENARIO|START_TEST|BOOST_AUTO_TEST_CASE) \("
C = Dialect(
    lexer=tokens.lexer(
        rf'\bR"(?P<mark>\w{{0,16}})\([\s\S]*?(?:\)(?P=mark)"|\Z)|{STRING}|{CHARACTER}', directive=r"^[ \t]*#(?:\\\n|.)*"
    ),
    lines_end=False,
    imports=_c_imports,
    declares=r"# ?(?:define|undef) (\w+)|(?:(?:[\w*&<>]+|::) ){1,12}?(?<!:: )(\w+) (?:\(.*\}$|=|\[)|(\w+) = ",
    local=r"(?<=[\w*] )(\w{1,80}) (?:=|\[|;)",
    suite=r'(?:int|void) main \(|namespace\b|extern "" \{',
    test=rf"^(?:{_C_TEST}|(?:static )?\w+ (?:test\w*|\w+_test) \(.*\}}$|(?:assert|CHECK) \()",
    assertion=r"\b(?i:\w{0,20}(?:assert|expect|check|require)\w*) \("
    r"|(?P<always>\bif \(.{0,300}?\b(?:return [-1]|abort|exit))",
    welcome="",
    unwelcome=r"^(?:return|goto|else)\b|^(?:if|while|for|do|switch|\{) .*\b(?:return (?:0|EXIT_SUCCESS)|goto)\b"
    r"|^# ?(?:if|el|endif|pragma)"
    r"|\b_?(?:[eE]xit|quick_exit) \( (?:0|EXIT_SUCCESS) \)|\b(?:atexit|signal|sigaction|freopen|constructor)\b"
    r"|(?:^|[;{}] )# ?(?:undef|define NDEBUG)|[;{}] # ?define",
    embedded=_C_TEST,
)
