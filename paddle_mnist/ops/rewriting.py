"""Rewriting a `forward` so that its calls can be collected into chains.

    x = F.relu(self.conv(x))             x = call(F.relu, call(self.conv, x))
    x = self.pool(x)              →      x = call(self.pool, x)
    print(x)                             x = finish(x); print(x)

Nothing is traced or remembered: each statement still runs once, in its turn, so branches, loops
and side effects stay as they are. One variable at most, the held one, has a deferred value. It is
finished before any statement that does more than pass it on for the last time or look up names.
The user's class is not changed.
"""

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, FunctionType, ModuleType
from typing import Any

HELPERS = "__deferred__"  # The extra argument through which the new code finds its helpers.
METHODS = ("flatten", "reshape")
SEES_VARIABLES = {"locals", "vars", "eval", "exec", "breakpoint", "set_trace"}
CHANGED_BY_KERNELS = ("_mean", "_variance")
LOOK_UPS = (
    *(ast.Name, ast.Constant, ast.Attribute, ast.Subscript, ast.Slice, ast.List, ast.Tuple),
    *(ast.UnaryOp, ast.BinOp, ast.BoolOp, ast.Compare),
)
OWN_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
OWN_SCOPES += (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)  # type: ignore[assignment]


def rewritten(function: Any, helpers: ModuleType) -> FunctionType | None:
    """The method, such that its input and its result may be deferred; None if it cannot be."""
    if type(function) is not FunctionType or (function.__module__ or "").startswith("paddle.nn"):
        return None
    code = _rewritten_code(function.__code__)
    if code is None:
        return None
    new = FunctionType(
        code, function.__globals__, None, function.__defaults__, function.__closure__
    )
    new.__kwdefaults__ = {**(function.__kwdefaults__ or {}), HELPERS: helpers}
    return new


@lru_cache(maxsize=256)
def _rewritten_code(code: CodeType) -> CodeType | None:
    if (
        code.co_argcount < 2
        or code.co_varnames[1] in code.co_cellvars
        or code.co_flags & (CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR)
        or SEES_VARIABLES.intersection(code.co_names)
    ):
        return None
    for module in _sources(code):
        if _compiled(module, code) != code:  # The file may have been edited since.
            continue
        for node in ast.walk(module):
            if isinstance(node, ast.FunctionDef) and _is_definition(node, code):
                if any(isinstance(each, ast.Delete) for each in ast.walk(node)):
                    return None
                variables = set(code.co_varnames) - set(code.co_cellvars)
                body = _Rewriter(variables).block(node.body, code.co_varnames[1], outermost=True)
                node.body = body
                node.args.kwonlyargs.append(ast.arg(HELPERS))
                node.args.kw_defaults.append(ast.Constant(None))
                return _compiled(ast.fix_missing_locations(module), code)
    return None


def _sources(code: CodeType) -> Iterator[ast.Module]:
    """The whole file; then only the class, which is how a notebook compiles it."""
    try:
        module = ast.parse("".join(linecache.getlines(code.co_filename)))
    except (SyntaxError, ValueError):
        return
    yield module
    for statement in module.body:
        if statement.lineno <= code.co_firstlineno <= (statement.end_lineno or 0):
            yield ast.Module([statement], [])


def _is_definition(node: ast.FunctionDef, code: CodeType) -> bool:
    first_line = (node.decorator_list[0] if node.decorator_list else node).lineno
    return (node.name, first_line) == (code.co_name, code.co_firstlineno)


def _compiled(module: ast.Module, like: CodeType) -> CodeType | None:
    try:
        codes = [compile(module, like.co_filename, "exec", dont_inherit=True)]
    except SyntaxError:
        return None
    for code in codes:
        if (code.co_name, code.co_firstlineno) == (like.co_name, like.co_firstlineno):
            return code
        codes += [each for each in code.co_consts if isinstance(each, CodeType)]
    return None


class _Rewriter(ast.NodeTransformer):
    def __init__(self, variables: set[str]) -> None:
        self.variables = variables

    def block(self, statements: list, held: str | None, outermost: bool = False) -> list:
        """The statements rewritten. At their end, no other variable is held than at their start."""
        held_at_end, new = None if outermost else held, []
        for number, statement in enumerate(statements):
            later = statements[number + 1 :] if outermost else None
            if held and not self._keeps(statement, held, later):
                new.append(_update(held, "finish", statement))
                held = None
            match statement:
                case ast.Assign([ast.Name(target)], value) if target in self.variables:
                    statement.value, held = self._deferring(value, held), target
                case ast.Return(value) if value:
                    statement.value, held = self._deferring(value, held), None
                case ast.If() | ast.For():
                    if held and isinstance(statement, ast.For):
                        new.append(_update(held, "before_loop", statement, statement.iter))
                    statement.body = self.block(statement.body, held)
                    statement.orelse = self.block(statement.orelse, held)
                case _:
                    self.visit(statement)
            new.append(statement)
        if held and held != held_at_end:
            new.append(_update(held, "finish", statements[-1]))
        return new

    def _keeps(self, statement: ast.stmt, held: str, later: list | None) -> bool:
        """Whether the held value may still be deferred when this statement begins."""
        match statement:
            case ast.Assign([ast.Name(target)], value) if target in self.variables:
                is_unused = later is not None and not any(_uses(each, held) for each in later)
                return (target == held or is_unused) and _passes_on(value, held)
            case ast.Return(value) if value:
                return _passes_on(value, held)
            case ast.If(test):
                return _looks_up(test) and not _uses(test, held)
            case ast.For(ast.Name(target), items) if target in self.variables:
                return target != held and _looks_up(items) and not _uses(items, held)
        return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)

    def _deferring(self, value: ast.expr, held: str | None) -> ast.expr:
        """The expression with its calls put off."""
        match value, _operand(value, held):
            case ast.Call(ast.Attribute(owner, name)) as call, operand if operand is owner:
                arguments = [self._deferring(owner, held), ast.Constant(name), *call.args]
                return _helper("method", arguments, call, call.keywords)
            case ast.Call() as call, ast.expr() as operand:
                arguments = [call.func, self._deferring(operand, held), *call.args[1:]]
                return _helper("call", arguments, call, call.keywords)
        return self.visit(value)

    def visit(self, node: ast.AST) -> Any:
        """Anywhere else, nested calls are put off only until their expression ends."""
        if isinstance(node, OWN_SCOPES):
            return node
        if isinstance(node, ast.Call) and isinstance(_operand(node, None), ast.Call):
            return _helper("finish", [self._deferring(node, None)], node)
        return self.generic_visit(node)


def _operand(value: ast.expr, held: str | None) -> ast.expr | None:
    """The `x` of `f(x, ...)` or `x.flatten(...)`, if the rest of the call only looks up names."""
    match value:
        case ast.Call(ast.Attribute(owner, name), others) if name in METHODS and (
            isinstance(owner, ast.Call) or _is_name(owner, held)
        ):
            operand = owner
        case ast.Call(function, [operand, *rest]) if not isinstance(operand, ast.Starred):
            others = [function, *rest]
        case _:
            return None
    is_plain = all(each.arg and _looks_up(each.value) for each in value.keywords)
    return operand if is_plain and all(map(_looks_up, others)) else None


def _passes_on(value: ast.expr, held: str) -> bool:
    """Whether these are nested calls around `held`, which at most ask for its shape besides."""
    innermost = value
    while operand := _operand(innermost, held):
        innermost = operand
    sides = sum(
        isinstance(node, ast.Subscript)
        and isinstance(node.value, ast.Attribute)
        and node.value.attr == "shape"
        and _is_name(node.value.value, held)
        for node in ast.walk(value)
    )
    return _is_name(innermost, held) and _uses(value, held) == 1 + sides


def _looks_up(value: ast.expr) -> bool:
    """Whether the expression calls nothing, and so cannot tell if earlier calls have been run."""
    for node in ast.walk(value):
        match node:
            case ast.Attribute(attr=name) if name in CHANGED_BY_KERNELS:
                return False
            case ast.Call(ast.Name("super")):
                pass
            case ast.expr() if not isinstance(node, LOOK_UPS):
                return False
    return True


def _is_name(node: ast.AST, name: str | None) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def _uses(node: ast.AST, name: str) -> int:
    return sum(_is_name(each, name) for each in ast.walk(node))


def _helper(name: str, arguments: list, place: ast.AST, keywords: list | None = None) -> ast.expr:
    function = ast.Attribute(ast.Name(HELPERS, ast.Load()), name, ast.Load())
    return ast.copy_location(ast.Call(function, arguments, keywords or []), place)


def _update(variable: str, helper: str, place: ast.stmt, *arguments: ast.expr) -> ast.stmt:
    """`variable = helper(variable, ...)`."""
    value = _helper(helper, [ast.Name(variable, ast.Load()), *arguments], place)
    return ast.copy_location(ast.Assign([ast.Name(variable, ast.Store())], value), place)
