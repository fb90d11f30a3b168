"""Elementary functions from exactly rounded operations alone, so that no libm decides a bit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from neurodev.math.basic import Real, clip, copysign, fma, where
from neurodev.recording.primitives import primitive
from neurodev.recording.tape import INT32, INT64, Value, Variable


class _Format(NamedTuple):
    """A floating-point format, and the approximations that are just accurate enough for it."""

    integer: str  # the kind with as many bits
    fraction_bits: int
    exponent_bias: int
    half_pi: tuple[float, ...]  # a sum of exactly representable parts
    ln2: tuple[float, ...]  # likewise
    sine: tuple[float, ...]  # (sin r - r) / r^3 in powers of r^2: a Chebyshev fit on |r| <= 0.79
    cosine: tuple[float, ...]  # (cos r - 1) / r^2, likewise
    tanh_odd: tuple[float, ...]  # tanh r = (r + r^3 odd(r^2)) / even(r^2): Pade, |r| <= ln(2) / 4
    tanh_even: tuple[float, ...]
    log_terms: int


_FORMATS = {
    "float64": _Format(
        integer=INT64,
        fraction_bits=52,
        exponent_bias=1023,
        half_pi=(1.5707963267948966, 6.123233995736766e-17, -1.4973849048591698e-33),
        ln2=(0.6931471805599453, 2.3190468138462996e-17),
        sine=(
            -0.16666666666666666,
            0.008333333333330806,
            -0.00019841269836543094,
            2.755731599143529e-06,
            -2.505110882200661e-08,
            1.5916480269048027e-10,
        ),
        cosine=(
            -0.5,
            0.04166666666666663,
            -0.0013888888888880287,
            2.4801587293316418e-05,
            -2.7557315436140146e-07,
            2.0875866221528716e-09,
            -1.1366796315958257e-11,
        ),
        tanh_odd=(4 / 33, 1 / 495),
        tanh_even=(1.0, 5 / 11, 2 / 99, 1 / 10395),
        log_terms=10,
    ),
    "float32": _Format(
        integer=INT32,
        fraction_bits=23,
        exponent_bias=127,
        half_pi=(1.5707963705062866, -4.371138828673793e-08, -1.7151245100058819e-15),
        ln2=(0.6931471824645996, -1.9046542121259336e-09),
        sine=(-0.16666664591015334, 0.00833273449452462, -0.0001958493193871555),
        cosine=(-0.5, 0.04166665007472982, -0.0013887558556491583, 2.445984397275509e-05),
        tanh_odd=(1 / 15,),
        tanh_even=(1.0, 2 / 5),
        log_terms=4,
    ),
}


def _polynomial(x: Real, coefficients: Sequence[float]) -> Real:
    total: Real = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = fma(total, x, coefficient)
    return total


def _nearest_integer(x: Value, scale: float, offset: int = 0) -> tuple[Value, Value]:
    """round(x * scale) as a real, and that plus `offset` in the low bits of an integer.

    Adding a number so large that its last bit is worth 1 does the rounding.
    """
    form = _FORMATS[x.kind]
    shifter = 1.5 * 2.0**form.fraction_bits + offset
    shifted = fma(x, scale, shifter)
    return shifted - shifter, shifted.bits_as(form.integer)


def _remainder(x: Real, multiple: Real, parts: Sequence[float]) -> Real:
    for part in parts:
        x = fma(multiple, -part, x)
    return x


def _power_of_two(biased_exponent: Value, kind: str) -> Value:
    return (biased_exponent << _FORMATS[kind].fraction_bits).bits_as(kind)


def _tanh_fraction(r: Value) -> tuple[Real, Real]:
    """Numerator and denominator of tanh(r), for |r| <= ln(2) / 4."""
    form = _FORMATS[r.kind]
    square = r * r
    odd = fma(r * square, _polynomial(square, form.tanh_odd), r)
    return odd, _polynomial(square, form.tanh_even)


@primitive(np.tanh, exact=False)
def tanh(x: Real) -> Real:
    """The hyperbolic tangent: within 4 ulp, exactly odd, and never beyond 1."""
    form = _FORMATS[x.kind]
    size = where(abs(x) > 20.0, 20.0, abs(x))
    # With size = r + k ln(2) / 2, the addition theorem needs only tanh(r) and (2^k - 1) / 2.
    k, exponent = _nearest_integer(size, 2 / form.ln2[0], form.exponent_bias - 1)
    odd, even = _tanh_fraction(_remainder(size, k, [form.ln2[0] / 2]))
    growth = _power_of_two(exponent, x.kind) - 0.5
    both = odd + even
    return copysign(fma(growth, both, odd) / fma(growth, both, even), x)


@primitive(np.exp, exact=False)
def exp(x: Real) -> Real:
    """e to the power x, within 2 ulp."""
    form = _FORMATS[x.kind]
    x = clip(x, -1.25 * form.exponent_bias, 1.25 * form.exponent_bias)
    k, _ = _nearest_integer(x, 1 / form.ln2[0])
    odd, even = _tanh_fraction(0.5 * _remainder(x, k, form.ln2))
    # 2^k is applied in two halves, so that the result overflows and underflows when it should.
    half, first = _nearest_integer(k, 0.5, form.exponent_bias)
    _, second = _nearest_integer(k - half, 1.0, form.exponent_bias)
    near_one = 1.0 + 2.0 * odd / (even - odd)
    return near_one * _power_of_two(first, x.kind) * _power_of_two(second, x.kind)


@primitive(np.log, exact=False)
def log(x: Real) -> Real:
    """The natural logarithm, within 2 ulp."""
    form = _FORMATS[x.kind]
    subnormal = x < 2.0 ** (1 - form.exponent_bias)
    bits = where(subnormal, x * 2.0**form.fraction_bits, x).bits_as(form.integer)
    # x = (1 + f) 2^k, with 1 + f between sqrt(1/2) and sqrt(2).
    one = form.exponent_bias << form.fraction_bits
    least = int(np.array(math.sqrt(0.5), x.kind).view(form.integer))
    exponent = (bits + (one - least)) >> form.fraction_bits
    f = (bits - (exponent << form.fraction_bits) + one).bits_as(x.kind) - 1.0
    k = exponent.to(x.kind) - form.exponent_bias - where(subnormal, form.fraction_bits, 0.0)
    # ln(1 + f) = 2 atanh(s), written as f less a small correction.
    s = f / (2.0 + f)
    series = s * s * _polynomial(s * s, [2 / (2 * n + 3) for n in range(form.log_terms)])
    result = fma(k, form.ln2[0], fma(k, form.ln2[1], fma(s, series - f, f)))
    special = where(x == 0, -math.inf, where(x > 0, math.inf, math.nan))
    return where((x > 0) & (x < math.inf), result, special)


@primitive(lambda x: (np.sin(x), np.cos(x)), exact=False)
def sincos(x: Real) -> tuple[Real, Real]:
    """Sine and cosine: within 2 ulp up to |x| = 1e5, and within [-1, 1] for any finite x."""
    sine = Variable(x)
    cosine = Variable(x)
    # Below pi / 4 the reduction changes no bit, so it is skipped when no lane needs it.
    any_large = (~(abs(x) < 0.785)).any()
    for condition, compute in ((any_large, _reduced_sincos), (~any_large, _small_sincos)):
        with x.tape.when(condition):
            for variable, value in zip((sine, cosine), compute(x), strict=True):
                variable.set(value)
    return sine.get(), cosine.get()


def _small_sincos(r: Value) -> tuple[Real, Real]:
    form = _FORMATS[r.kind]
    square = r * r
    sine = fma(r * square, _polynomial(square, form.sine), r)
    return sine, fma(square, _polynomial(square, form.cosine), 1.0)


def _reduced_sincos(x: Value) -> tuple[Real, Real]:
    quarters, quadrant = _nearest_integer(x, 2 / math.pi)
    r = _remainder(x, quarters, _FORMATS[x.kind].half_pi)
    sine, cosine = _small_sincos(clip(r, -0.79, 0.79))
    swapped = (quadrant & 1) != 0
    return (
        _negate_in_lower_half(where(swapped, cosine, sine), quadrant),
        _negate_in_lower_half(where(swapped, sine, cosine), quadrant + 1),
    )


def _negate_in_lower_half(x: Value, quadrant: Value) -> Value:
    sign_bit = (quadrant & 2) << (8 * np.dtype(x.kind).itemsize - 2)
    return (x.bits_as(quadrant.kind) ^ sign_bit).bits_as(x.kind)


def sin(x: Real) -> Real:
    """The first of `sincos`."""
    return sincos(x)[0]


def cos(x: Real) -> Real:
    """The second of `sincos`."""
    return sincos(x)[1]


def sigmoid(x: Real) -> Real:
    """The logistic function 1 / (1 + e^-x), within 4 ulp."""
    return 1.0 / (1.0 + exp(-x))
