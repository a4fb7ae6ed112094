"""The grammar of random programs: C++ with holes, which generator.py fills.

A hole with a digit, such as $V1, is filled the same way throughout its form. A form is used only where all its holes
can be filled.

    $e expression    $c condition    $i int from 0 up    $k constant    $n loop bound
    $r any real      $l writable real    $p writable real whose address is stable
    $s sequence      $A writable sequence that never moves    $V vector that may grow (all hold 4 reals or more)
    $I int variable  $R row of data    $P Point    $M Average    $O optional    $N nested vector
    $f pure function    $g function with effects    $h helper    $H the helper that we are in    $S sharded reals
    $B statements    $L statements of a loop    $F a function's statements    $D a body's statements
    @KIND declares a name, which later holes of that kind may use. @t is private to the form.
    $?FLAG expands to nothing, and needs that flag: loop or effects.

Expressions have no side effects, because dual numbers' operators may evaluate operands in another order.
"""

EXPRESSIONS = [
    *["($e + $e)", "($e - $e)", "($e * $e)", "($k * $e)", "sin($e)", "tanh($e)"] * 3,
    "(-$e)",
    "cos($e)",
    "atan($e)",
    "erf($e)",
    "exp(sin($e))",
    "($e / (2 + sin($e)))",
    "log(2 + cos($e))",
    "log1p($r1 * $r1)",
    "sqrt(1 + $r1 * $r1)",
    "pow(1.5 + sin($e), cos($e))",
    "pow(sin($e), 2)",
    "pow($r, $i % 3)",
    "hypot($e, 2 + sin($e))",
    "atan2($e, 2 + cos($e))",
    "fma($r, $r, $e)",
    "fabs($e + $k)",
    "fmax($e, $e + $k)",
    "fmin($e + $k, $e)",
    "(floor($r + $k) * $r)",
    "($e * ($i % 3))",
    "($c ? $e : $e)",
    "($c ? $r : $r)",
    "std::max($e, $e + $k)",
    "std::min($r, $r)",
    "std::clamp($e, Real(-0.61), Real(0.83))",
    "sines($r, $e)",
    "$f($e)",
    "($r1 > 0.11 ? log($r1) : $e)",
    "($r1 > 0.13 ? sqrt($r1) : $e)",
    "($r * $R[$i % 4])",
]

CONDITIONS = [
    *["$r < $e + $k", "$r > $k", "$i % 2 == 0"] * 2,
    "$r >= $r + $k",
    "$i < $i",
    "($c && $c)",
    "($c || $c)",
    "!($c)",
    "$R[$i % 4] > $k",
]

INTEGERS = ["$I", "$I", "$I", "1", "2", "($I + $I)", "($I * 3 + 1)", "($I / 2)", "static_cast<int>(2.1 + 2 * sin($r))"]

ASSIGNMENTS = [
    "Real @p = $e;",
    "const Real @r = $e;",
    "$l = $e;",
    "$l += $e;",
    "$l -= $e;",
    "$l *= cos($e);",
    "$l /= 2 + sin($e);",
    "$l = $r;",
    "$l1 = sin($l1 * $r);",
]

CONTROL = [
    "if ($c) {\n$B}",
    "if ($c) {\n$B} else {\n$B}",
    "if (const Real @r1 = $e; @r1 > $k) {\n$B}",
    "if ($c && ($l += $k) > $k) {\n$B}",
    "for (int @I1 = 0; @I1 < $n; ++@I1) {\n$L}",
    "for (int @I1 = 0; @I1 < $n; ++@I1) {\n$L}",
    "for (int @I1 = $n; @I1-- > 0;) {\n$L}",
    "for (int @I1 = 0, @I2 = 4; @I1 < @I2 && $c; ++@I1, --@I2) {\n$L}",
    "for (Real @r1 = sin($r); @r1 < 1.3; @r1 += 0.7) {\n$L}",
    "for (Real& @p : $A) {\n$L}",
    "{ int @I1 = 0; while (@I1++ < $n) {\n$L} }",
    "{ int @I1 = 0; do {\n$L} while (++@I1 < 3 && $c); }",
    "switch ($i % 4) { case 0: {\n$B} [[fallthrough]]; case 1: {\n$B} break; case 3: break; default: {\n$B} }",
    "switch (static_cast<Mode>($i % 3)) { case Mode::first: $l = $e; break; case Mode::third: return $e; default:; }",
    *["$?loopif ($c) break;", "$?loopif ($c) continue;"] * 3,
    "if ($c && $c) return total + $e;",
    "$l = $e, $l += $e;",
    "$l1 = $l2 = $e;",
    "($c ? $l : $l) += $e;",
    "++$l;",
    "Real @p1 = $e, @p2 = @p1 * $r;",
    "const int @I = $i % 5;",
    "{ int @t1 = $i % 3; $A1[@t1++] += $e; $A1[@t1--] *= cos($r); total += $A1[@t1]; }",
    "assert(isfinite($r));",
    "if (!isfinite($r)) throw std::bad_alloc();",
    *["{ const Real @t = $h(x, n, $p, $p, $A, $i % 3); total += @t; }"] * 3,
    *["if (depth > 0) { const Real @t = $H(x, n, $p, $p, $A, depth - 1); total += @t; }"] * 3,
]

MEMORY = [
    "Real& @p = $p;",
    "Real& @p = $c ? $p : $p;",
    "Real& @p = larger($p, $p);",
    "const Real& @r = $p;",
    "Real* @t1 = &$p; if ($c) @t1 = &$p; Real& @p = *@t1;",
    "{ Real *@t1 = &$p, *@t2 = &$p; for (int @I1 = 0; @I1 < $n; ++@I1, std::swap(@t1, @t2)) {"
    " *@t1 += sin(*@t2); if ($c) @t2 = &$p;\n$L} }",
    "mix($l, $l);",
    "mix($l1, $l1);",
    "std::swap($l, $l);",
    "Real @A[4] = {$e, $r, $e};",
    "std::array<Real, 4> @A{$r, $e, $r, $r};",
    "Vector @A(4 + $i % 3, $e);",
    "Vector @A(x.begin() + $i % 3, x.begin() + 6);",
    "const std::span<Real> @A($A);",
    "const auto @t = std::make_unique<Real[]>(5); const std::span<Real> @A(@t.get() + 1, 4); @t[2] = $e;",
    "const auto @t = std::make_unique<Real>($e); Real& @p = *@t;",
    "{ Real* @t = new Real[3]{$e, $r}; @t[$i % 3] += $e; total += @t[0] * @t[1] + @t[2]; delete[] @t; }",
    "for (Real* @t = &$A1[0]; @t != &$A1[3]; ++@t) @t[1] += sin(*@t) * $r;",
    "Vector @V{$e, $r, $r, $e};",
    "Vector @V(std::begin($s1), std::end($s1));",
    "$V.push_back($e);",
    "$V.push_back($r);",
    "if ($V1.size() > 4) $V1.pop_back();",
    "$V.resize(4 + $i % 3);",
    "$V = $V;",
    "$V.swap($V);",
    "$V = Vector(5, $e);",
    "$V1.insert($V1.begin() + $i % 4, $e);",
    "if ($V1.size() > 4) $V1.erase($V1.begin() + $i % 4);",
    "std::vector<Vector> @N(2, Vector(4, $e));",
    "$N1[$i % 2] = Vector(std::begin($s1), std::end($s1));",
    "$N[$i % 2].push_back($e);",
]

TYPES = [
    "Point @P{$e, $r};",
    "$P = $P * $P;",
    "$P += $P;",
    "$P = {$r, $r};",
    "const auto [@t1, @t2] = $P; const Real @r = @t1 * @t2;",
    "Average @M($e);",
    "$M.add($r);",
    "$M = $M;",
    "{ const ScaleOnExit @t($p, $e);\n$B}",
    "std::optional<Real> @O; if ($c) @O = $e;",
    "if ($O1) *$O1 *= cos($e); else $O1 = $r;",
    "if ($c) $O.reset();",
    "std::pair<Real, Real> @t($e, $r); Real& @p = $c ? @t.first : @t.second;",
    "std::tie($l, $l) = std::make_tuple($e, $r);",
    "const auto @f = [@t = $e](auto v) { return sin(@t * v); };",
    "auto @g = [@t = $e](Real v) mutable { return @t = sin(@t + v); };",
    "const auto @g = [&](Real @p) -> Real {\n$F};",
    *["{ const Real @t = $g($e); $l += @t; }"] * 4,
    "$l = narrow($e);",
]

LIBRARY = [
    "std::sort(std::begin($A1), std::begin($A1) + 4);",
    "std::reverse(std::begin($A1), std::end($A1));",
    "std::fill_n(std::begin($A), 2, $e);",
    "std::copy(x.begin() + 1, x.begin() + 4, std::begin($A));",
    "std::copy(std::begin($A1) + 1, std::end($A1), std::begin($A1));",
    "std::transform(std::begin($A1), std::end($A1), std::begin($A1), [&](Real v) { return sin(v + $e); });",
    "std::partial_sum(std::begin($A1), std::end($A1), std::begin($A1));",
    "$l = tanh(std::accumulate(std::begin($s1), std::end($s1), $e));",
    "$l = tanh(std::inner_product(std::begin($s1), std::begin($s1) + 4, std::begin($s), Real(0)));",
    "$l = *std::max_element(std::begin($s1), std::end($s1));",
    "{ const Real @t = std::exchange($l, $e); total += @t; }",
]

EFFECTS = [
    "$?effectsjournal += $c ? 'y' : 'n';",
    "$?effectsjournal += std::to_string($i);",
    "$?effects$l += draw() * $r;",
    "$?effectsif (draw() < 0.45) {\n$B}",
    "$?effects$l *= cos(journal.size() * 0.3);",
]

UNUSED_SINGULARITIES = [
    "{ const Real @t = log(-1 - $r1 * $r1) * $r; if (isfinite(@t)) $l += @t; }",
    "{ const Real @t = $r / ($r1 - $r1); $l += isfinite(@t) ? @t : $e; }",
    "{ const Real @t = sqrt($r1 - 0.21); $l += $r1 > 0.31 ? @t : $r; }",
    "{ Real @t[2] = {$e, exp(800 + $r1 * $r1) * $r}; total += @t[n / 9]; }",
    "{ Real @t = sqrt($r1 - $r1 - 1); for (int j = 0; j < n; ++j) @t = $e; total += @t; }",
]

PRODUCTS = [
    "Real @p1 = $r; for (int j = 0; j < 4; ++j) @p1 += $s[j] * $s[j];",
    "Real @p1 = 0; for (std::size_t j = 0; j < $R1.size(); ++j) @p1 += x[j + 2] * $R1[j];",
    "Real @p1 = 0; for (int j = 0; j < 4; ++j) @p1 += x[$i % 3 * 4 + j] * $R[j];",
    "Real @A1[4] = {}; for (int i = 0; i < 3; ++i) for (int j = 0; j < 4; ++j) @A1[i] += x[i * 4 + j] * $R[j];",
    "Real @A1[4] = {}; for (int i = 0; i < n; ++i) for (int j = 0; j < 3; ++j) @A1[i] += x[j * 4 + i] * $s[j];",
    "Vector @A1(4); for (int i = 0; i < 4; ++i) {"
    " Real z = x[i]; for (int j = 0; j < 3; ++j) z += x[i * 3 + j] * $s[j]; @A1[i] = tanh(z); }",
    "for (int i = 0; i < 3; ++i) for (int j = 0; j < 2; ++j) $A[i] += x[i * n + j] * $s[j];",
    "for (int j = 0, end = $n; j < end; ++j) $l += $s[j] * x[j];",
]

BRANCHES = [
    "if ($c) {\n$B}",
    "if ($r > $k) {\n$B} else {\n$B}",
    "if ($r > $k) {\n$B} else if ($c) {\n$B}",
    "if ($r > $k) return total * $e;",
    "for (int @I1 = 0, @t1 = $I % 5; @I1 < @t1; ++@I1) {\n$L}",
    "$?loopif ($r > $k) break;",
    "$?loopif ($r > $k) continue;",
]

# Bodies start with a real and an int that differ by element, so that branches and loops diverge.
ROW_BODY = "const Real @r = @R[0] * $r; const int @I = 2 * @R[1] + 3.5;\n$D}"
INDEX_BODY = "const Real @r = sin(1.7 * @I + 1) * $r;\n$D}"

STAGES = [
    "total += 0.1 * sg::map_reduce(data, [&](Row @R) -> Real { " + ROW_BODY + ");",
    "total += sin(0.1 * sg::map_reduce(data, [&](Row @R) -> Real { " + ROW_BODY + "));",
    "total += 0.1 * sg::map_reduce(sg::zip(data, sg::range(data.size())), [&](Row @R, int @I) -> Real { "
    + INDEX_BODY
    + ");",
    "total += 0.1 * sg::map_reduce(sg::range(17 + 11 * n), [&](int @I) -> Real { " + INDEX_BODY + ");",
    "total += sg::pmap_reduce(n, [&](int @I) -> Real { " + INDEX_BODY + ");",
    "const auto @S = sg::map(data, [&](Row @R) -> Real { " + ROW_BODY + ");",
    "const auto @S = sg::map(sg::range(data.size()), [&](int @I) -> Real { " + INDEX_BODY + ");",
    "const auto @S = sg::map($S, [&](Real @p) -> Real {\n$D});",
    "total += 0.1 * sg::map_reduce(sg::zip(data, $S), [&](Row @R, Real @p) -> Real {\n$D});",
    "$l = sin(0.1 * sg::sum($S));",
    "$l = tanh(sg::max($S)) + 0.1 * sg::logsumexp($S);",
    "const Vector @s = sg::gather($S);",
    "const auto @s = sg::map_reduce(data,"
    " [&](Row row) { return std::array<Real, 4>{0.1 * row[0] * $e, 0.02 * $e, row[1] * 0.1, row[2] * 0.1 * $r}; });",
    "const Vector @s = sg::accumulate(data, Vector(4),"
    " [&](Vector& bins, Row row) { bins[static_cast<int>(row[0] + 2)] += 0.1 * row[1] * $e; });",
]
