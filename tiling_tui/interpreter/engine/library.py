"""The standard library: type traits, limits, mathematics, memory and output. Containers are beside it."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from tiling_tui.interpreter import ctype
from tiling_tui.interpreter.affine import first
from tiling_tui.interpreter.ctype import BOOL, DOUBLE, FLOAT, I32, I64, U32, U64, EnumType, IntType, type_of
from tiling_tui.interpreter.engine import containers, memory, names, numeric, objects
from tiling_tui.interpreter.model import OUT, Model
from tiling_tui.interpreter.values import Aborted, Braces, Cell, Memory, Pointer, Unknown

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

_PRELUDE = """
#define assert(...)
template <class T, T v> struct integral_constant {
    static constexpr T value = v; constexpr operator auto() const { return v; } T operator()() const { return v; } };
template <bool v> using bool_constant = integral_constant<bool, v>;
using true_type = bool_constant<true>; using false_type = bool_constant<false>;
template <class A, class B> struct is_same : bool_constant<__trait<A, B>("same")> {};
template <class A, class B> constexpr auto is_same_v = __trait<A, B>("same");
template <bool c, class A, class B> struct conditional { using type = A; };
template <class A, class B> struct conditional<false, A, B> { using type = B; };
template <bool c, class A, class B> using conditional_t = typename conditional<c, A, B>::type;
template <bool c, class T = void> struct enable_if {};
template <class T> struct enable_if<true, T> { using type = T; };
template <bool c, class T = void> using enable_if_t = typename enable_if<c, T>::type;
template <class... B> struct disjunction : bool_constant<(B::value || ...)> {};
template <class... B> struct conjunction : bool_constant<(B::value && ...)> {};
template <class... B> constexpr auto disjunction_v = disjunction<B...>::value;
template <class... B> constexpr auto conjunction_v = conjunction<B...>::value;
template <class T> struct decay { using type = T; };
template <class T> using decay_t = T;
template <class T> using make_unsigned_t = conditional_t<sizeof(T) == 8, uint64_t,
    conditional_t<sizeof(T) == 4, uint32_t, conditional_t<sizeof(T) == 2, uint16_t, uint8_t>>>;
template <class T> struct numeric_limits {
    static constexpr int digits = sizeof(T) * 8 - __trait<T>("signed");
    static T max() { return __limit<T>("max"); } static T min() { return __limit<T>("min"); }
    static T lowest() { return __limit<T>("lowest"); } static T epsilon() { return __limit<T>("epsilon"); }
    static T infinity() { return __limit<T>("infinity"); } static T quiet_NaN() { return __limit<T>("nan"); } };
struct nullopt_t {}; constexpr nullopt_t nullopt;
template <class T> struct optional {
    T held; bool is_set = false;
    optional() {} optional(nullopt_t) {} optional(T v) : held(v), is_set(true) {}
    bool has_value() { return is_set; } operator bool() { return is_set; }
    T& value() { return held; } T& operator*() { return held; } T value_or(T v) { return is_set ? held : v; } };
#define offsetof(type, field) __offset<type>(#field)
template <class... T> using function = auto;
template <class T, class D = void> using unique_ptr = T*;
template <class T> using shared_ptr = T*;
template <class T, class... A> T* make_unique(A... a) { return new T(a...); }
template <class T, class... A> T* make_shared(A... a) { return new T(a...); }
"""
_PRELUDE += "".join(
    f'template <class T> constexpr auto is_{trait}_v = __trait<T>("{trait}");'
    f"template <class T> using is_{trait} = bool_constant<is_{trait}_v<T>>;"
    for trait in ("integral", "floating_point", "signed", "unsigned", "arithmetic")
)
_PRELUDE += "".join(
    f"template <class T> using remove_{what} = decay<T>; template <class T> using remove_{what}_t = T;"
    for what in ("const", "cv", "reference")
)

STANDARD = Model(containers.CONTAINERS, prelude=_PRELUDE)

_TRAITS: dict[str, Callable[..., bool]] = {
    "same": lambda a, b: a is b,
    "integral": lambda t: isinstance(t, IntType) and not isinstance(t, EnumType),
    "floating_point": lambda t: t in (FLOAT, DOUBLE),
    "signed": lambda t: t in (FLOAT, DOUBLE) or getattr(t, "is_signed", False),
    "unsigned": lambda t: not getattr(t, "is_signed", True),
    "arithmetic": lambda t: t in (FLOAT, DOUBLE) or isinstance(t, IntType),
}
_FLOAT_LIMITS = {
    ctype.HALF: (65504.0, 2.0**-14, 2.0**-10),
    ctype.BFLOAT16: (2.0**128 - 2.0**120, 2.0**-126, 2.0**-7),
    FLOAT: (2.0**128 - 2.0**104, 2.0**-126, 2.0**-23),
    DOUBLE: (1.7976931348623157e308, 2.0**-1022, 2.0**-52),
}
_MATHEMATICS: dict[str, Callable[..., float]] = {
    **{name: getattr(math, name) for name in ["sqrt", "exp", "log", "log2", "log10", "log1p", "pow", "erf"]},
    **{name: getattr(math, name) for name in ["sin", "cos", "tan", "asin", "acos", "atan", "atan2", "hypot"]},
    **{name: getattr(math, name) for name in ["sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "expm1", "erfc"]},
    **{name: getattr(math, name) for name in ["ceil", "floor", "trunc", "fabs", "fmod", "ldexp"]},
    "round": lambda x: math.copysign(math.floor(abs(x) + 0.5), x),
    "rint": round, "fmax": max, "fmin": min, "exp2": lambda x: 2.0**x, "cbrt": lambda x: x ** (1 / 3),
}  # fmt: skip

for _name, _kind in {
    **{f"{'' if k.is_signed else 'U'}INT{k.bits}": k for k in ctype.BUILT_IN.values() if isinstance(k, IntType)},
    **{"INT": I32, "UINT": U32, "LONG": I64, "ULONG": U64, "LLONG": I64, "ULLONG": U64, "SIZE": U64},
    **{"SHRT": ctype.I16, "USHRT": ctype.U16, "UCHAR": ctype.U8},
}.items():
    STANDARD.constant(f"{_name}_MAX", numeric.promoted(_kind).of(_kind.highest))
    STANDARD.constant(f"{_name}_MIN", numeric.promoted(_kind).of(_kind.lowest))
for _name, _real in (("FLT", FLOAT), ("DBL", DOUBLE)):
    for _limit, _figure in zip(("MAX", "MIN", "EPSILON"), _FLOAT_LIMITS[_real], strict=True):
        STANDARD.constant(f"{_name}_{_limit}", _real.of(_figure))
for _name, _value in {
    "INFINITY": FLOAT.of(math.inf), "NAN": FLOAT.of(math.nan), "M_PI": math.pi, "M_E": math.e, "CHAR_BIT": 8, "EOK": 0,
    "npos": U64.of(U64.highest),
    "EXIT_SUCCESS": 0, "EXIT_FAILURE": 1, "__func__": "?", "__FUNCTION__": "?", "std::endl": "\n", "std::nothrow": 0,
}.items():  # fmt: skip
    STANDARD.constant(_name, _value)


class OutputStream:
    """Takes any output."""


for _name in ("std::cout", "std::cerr", "std::clog", "stdout", "stderr"):
    STANDARD.constant(_name, OutputStream())


@STANDARD.type("std::ostringstream", "std::stringstream")
def _new_stream(m: Machine, kind: Any, *_: Any) -> OutputStream:
    return OutputStream()


@STANDARD.method(OutputStream, "<<", "*")
def _write(m: Machine, stream: OutputStream, *_: Any) -> Any:
    return m.unknown("data") if m.callee == "str" else stream


@STANDARD.function(
    "printf", "fprintf", "puts", "fflush", "free", "srand", "std::setw", "std::setprecision", returns=I32
)
def _no_effect(m: Machine, *_: Any) -> int:
    return 0


@STANDARD.function("rand", "time", "std::to_string")
def _varying(m: Machine, *given: Any) -> Any:
    is_known = m.callee == "to_string" and isinstance(given[0], int)
    return str(+given[0]) if is_known else m.unknown("data", m.callee)


class Chance:
    """Any of the engines and distributions of <random>."""


@STANDARD.type("std::random_device", "std::mt19937", "std::mt19937_64", "std::default_random_engine")
@STANDARD.type("std::uniform_int_distribution", "std::uniform_real_distribution", "std::normal_distribution")
def _new_chance(m: Machine, kind: Any, *_: Any) -> Chance:
    return Chance()


@STANDARD.method(Chance, "()")
def _draw(m: Machine, chance: Chance, *_: Any) -> Unknown:
    return m.unknown("data")


@STANDARD.function("exit", "abort", "std::terminate")
def _abort(m: Machine, *_: Any) -> None:
    raise Aborted(m.place)


@STANDARD.function("__trait")
def _trait(m: Machine, name: str) -> Any:
    for kind in m.targs:
        if names.is_open(kind) or (type(kind) is ctype.UnknownType and name != "same"):
            return m.unknown("name", kind.name, BOOL)
    return _TRAITS[name](*m.targs)


@STANDARD.function("__offset", returns=U64)
def _offset(m: Machine, field: str) -> Any:
    layout = m.targs[0].layout
    return layout.named[field].offset if layout.is_sized else m.unknown("name", field)


@STANDARD.function("__limit")
def _limit_of(m: Machine, which: str) -> Any:
    kind = m.targs[0]
    if isinstance(kind, IntType):
        return kind.of({"max": kind.highest, "min": kind.lowest, "lowest": kind.lowest}.get(which, 0))
    most, least, epsilon = _FLOAT_LIMITS[kind]
    limits = {"max": most, "min": least, "lowest": -most, "epsilon": epsilon, "infinity": math.inf}
    return kind.of(limits.get(which, math.nan))


def _extreme(m: Machine, wants_least: bool, values: Any) -> Any:
    best = values[0]
    for other in values[1:]:
        kind = type_of(best) if type_of(best) is type_of(other) else numeric.common_type(type_of(best), type_of(other))
        is_better = objects.truth(m, m.operate("<", *((other, best) if wants_least else (best, other))))
        best = m.convert(is_better if type(is_better) is Unknown else other if is_better else best, kind)
    return best


@STANDARD.function("std::min", "std::max", "min", "max")
def _min_or_max(m: Machine, *values: Any) -> Any:
    wants_least, targs = m.callee == "min", m.targs
    values = values[0].items if type(values[0]) is Braces else values[:2]
    return _extreme(m, wants_least, [m.convert(value, targs[0]) for value in values] if targs else values)


@STANDARD.function("std::clamp")
def _clamp(m: Machine, value: Any, lowest: Any, highest: Any) -> Any:
    return _extreme(m, True, [_extreme(m, False, [value, lowest]), highest])


@STANDARD.function("std::abs", "labs", "llabs")
def _abs(m: Machine, value: Any) -> Any:
    return value if type(value) is Unknown else numeric.unary(m, "-" if value < 0 else "+", value)


@STANDARD.function("std::gcd", "std::lcm", "__gcd")
def _gcd(m: Machine, a: Any, b: Any) -> Any:
    return m.convert((math.lcm if m.callee == "lcm" else math.gcd)(a, b), numeric.common_type(type_of(a), type_of(b)))


@STANDARD.function(*_MATHEMATICS, *(name + "f" for name in _MATHEMATICS))
def _mathematics(m: Machine, *values: Any) -> Any:
    is_single = m.callee not in _MATHEMATICS or all(type_of(value) is FLOAT for value in values)
    kind = FLOAT if is_single else DOUBLE
    if unknown := [value for value in values if type(value) is Unknown]:
        return unknown[0].as_type(kind)
    function = _MATHEMATICS.get(m.callee) or _MATHEMATICS[m.callee[:-1]]
    try:
        return numeric.as_float(kind, float(function(*map(first, values))), *values)
    except (ValueError, OverflowError):
        return m.unknown("operation", m.callee, kind)


@STANDARD.function("__builtin_inff", "__builtin_huge_valf", "__builtin_nanf", returns=FLOAT)
def _not_finite(m: Machine, *_: Any) -> float:
    return math.nan if "nan" in m.callee else math.inf


@STANDARD.function("std::isnan", "std::isinf", "std::isfinite")
def _classify(m: Machine, value: Any) -> Any:
    return value.as_type(BOOL) if type(value) is Unknown else getattr(math, m.callee)(numeric.pinned(value))


@STANDARD.function(*(f"__builtin_{n}{s}" for n in ("clz", "ctz", "popcount") for s in ("", "l", "ll")), returns=I32)
def _count_bits(m: Machine, value: Any) -> int:
    bits = 64 if m.callee.endswith("l") else 32
    number = int(value) % (1 << bits)
    if "popcount" in m.callee:
        return number.bit_count()
    return bits - number.bit_length() if "clz" in m.callee else (number & -number).bit_length() - 1


@STANDARD.function("std::move", "std::forward", "std::ref", "__builtin_expect", "likely", "unlikely", params=(OUT,))
def _itself(m: Machine, item: Any, *_: Any) -> Any:
    return item


@STANDARD.function("std::swap", params=(OUT, OUT))
def _swap(m: Machine, a: Cell, b: Cell) -> None:
    held = objects.copied(m, a.value)
    m.assign(a, b)
    m.assign(b, held)


@STANDARD.function("memcpy", "memmove", "memcpy_s", "memset", "memset_s")
def _bytes(m: Machine, target: Any, *rest: Any) -> Any:
    name, (source, count) = m.callee, rest[-2:]
    target = memory.as_pointer(target)
    if "set" in name:
        is_done = type(target) is Pointer and memory.fill_bytes(m, target, source, count)
    else:
        is_done = m.copy_bytes(target, source, count)
    if not is_done and type(target) is Pointer and not isinstance(target.memory, Memory):
        m.spoil(target, m.unknown("memory", name))
    elif not is_done:
        raise TypeError(name)
    return I32.of(0) if name.endswith("_s") else target


@STANDARD.function("malloc", "calloc")
def _allocate(m: Machine, size: Any, count: Any = 1) -> Pointer:
    length = size * count
    return Pointer(
        objects.new_array(m, ctype.ArrayType(ctype.U8, 0), ctype.U8, length, m.callee == "calloc"), 0, ctype.VOID
    )


@STANDARD.function("strcmp", "strncmp", returns=I32)
def _compare_strings(m: Machine, a: Any, b: Any, count: Any = None) -> Any:
    a, b = a[:count], b[:count]
    return (a > b) - (a < b)


@STANDARD.function("std::stoi", "atoi", "std::stol", "std::stoll", "std::stoul", "std::stoull", "atol", "atoll")
def _number_in(m: Machine, text: Any) -> Any:
    kind = I32 if m.callee.endswith("i") else U64 if "u" in m.callee else I64
    return m.convert(text if type(text) is Unknown else int(text), kind)


@STANDARD.function("strlen", returns=U64)
def _length(m: Machine, text: str) -> int:
    return len(text)
