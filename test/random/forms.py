"""The grammar of random programs: C++ with holes, which generator.py fills.

A hole with a digit, such as $V1, is filled the same way throughout its form. A form is used only where all its holes
can be filled.

    $e expression    $c condition    $i int from 0 up    $k constant    $n loop bound
    $r any real      $l writable real    $p writable real whose address is stable
    $s sequence      $A writable sequence that never moves    $V vector that may grow (all hold 4 reals or more)
    $I int variable  $R row of data    $P Point    $M Average    $O optional    $N nested vector
    $f pure function    $g function with effects    $h helper    $H the helper that we are in    $S sharded reals
    $j pointer to a Curve, and $C a writable one    $w std::function, and $E a writable one
    $K map with the keys 0 and 1    $Q deque or list, never empty
    $Y variant       $Z any          $U tagged union    $G statements of a try block
    $B statements    $L statements of a loop    $F a function's statements    $D a body's statements
    @KIND declares a name, which later holes of that kind may use. @t is private to the form.
    $?FLAG expands to nothing, and needs that flag: loop, effects or guarded, which means within a try block.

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
    *["$j->at($e)", "$w($e)"] * 3,
    "((*$j).*($c ? &Curve::at : &Curve::twice))($e)",
    "unaries[$i % 3]($e)",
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

INDIRECT_CALLS = [
    "std::unique_ptr<Curve> @C = make_curve($i, $e);",
    "std::shared_ptr<Curve> @C = make_curve($i, $e);",
    "const auto @t1 = std::make_shared<Diamond>($e); const std::shared_ptr<Curve> @C = @t1; Real& @p = @t1->rate;",
    "Wave @t1($e); Bump @t2($r); Curve* const @C = $c ? static_cast<Curve*>(&@t1) : &@t2; Real& @p = @t2.weight;",
    *["$C->nudge($e);"] * 3,
    "if (auto* @t1 = dynamic_cast<Wave*>(&*$C)) @t1->rate *= cos($e); else $l += $r;",
    "if (const auto* @t1 = dynamic_cast<const Weighted*>(&*$j)) $l += @t1->bias();",
    "{ std::vector<std::unique_ptr<Curve>> @t1; for (int j = 0; j < n; ++j) @t1.push_back(make_curve(j + $i, $e));"
    " for (const auto& @t2 : @t1) $l1 = @t2->twice($l1); }",
    "Real (*const @f)(Real) = $c ? squash : wobble;",
    "{ Real Point::*const @t1 = $c ? &Point::u : &Point::v; $P.*@t1 += $e; }",
    "{ const Real @t1 = call_twice($c ? read_context : write_context, &$p, $e); total += @t1; }",
    "std::function<Real(Real)> @E = [@t1 = $e](Real v) { return sin(@t1 * v); };",
    "std::function<Real(Real)> @E = wobble;",
    "$E = std::bind(blend, $e, std::placeholders::_1);",
    "$E = [@t1 = $w, @t2 = Vector(3, $e)](Real v) { return @t1(v) * digest(@t2); };",
    "if ($c) $E = squash;",
    "const auto @f = std::bind(blend, std::placeholders::_1, std::cref($p));",
    "const auto @f = std::bind(&Curve::at, Wave($e), std::placeholders::_1);",
    "const std::function<Real(Real)> @g = [&](Real @p) -> Real {\n$F};",
]

CONTAINERS = [
    "std::map<int, Real> @K{{0, $e}, {1, $r}};",
    "std::unordered_map<int, Real> @K1; @K1[1] = $e; @K1.emplace(0, $r);",
    "{ const Real @t1 = $e; $K[$i % 7] += @t1; }",
    "$K.erase(2 + $i % 5);",
    "$K.insert_or_assign($i % 5, $e);",
    "if (const auto @t1 = $K1.find($i % 4); @t1 != $K1.end()) @t1->second *= cos($e);",
    "for (auto& @t1 : $K) @t1.second = sin(@t1.second + @t1.first);",
    "auto @K = $K;",
    '{ std::map<std::string, Vector> @t1; @t1[$c ? "a" : "b"].push_back($e); @t1["b"].push_back($r);'
    " for (const auto& [name, values] : @t1) $l += digest(values); }",
    "{ std::multimap<Real, int> @t1{{$e, 1}, {$r + $k, 2}}; $l += @t1.begin()->first * @t1.rbegin()->second; }",
    "{ std::set<Real> @t1(std::begin($s1), std::begin($s1) + 3); @t1.insert($e + $k); $l = digest_items(@t1); }",
    "{ const std::unordered_set<int> @t1{1, $i}; if (@t1.contains($i)) $l += $e; }",
    "std::deque<Real> @Q{$e, $r};",
    "std::list<Real> @Q(2, $e);",
    "$Q.push_back($e);",
    "$Q.push_front($e);",
    "if ($Q1.size() > 1) $Q1.pop_front();",
    "$Q1.insert(std::next($Q1.begin()), $e);",
    "std::reverse($Q1.begin(), $Q1.end());",
    "{ std::list<Real> @t1{$e, $r + $k}, @t2{$r - 0.07}; @t1.splice(@t1.begin(), @t2); @t1.sort();"
    " $l = digest_items(@t1); }",
    "{ std::deque<Real> @t1(70, $r); @t1[$i % 70] = $e; @t1.erase(@t1.begin() + 3); $l = @t1[$i % 4] * @t1[66]; }",
    "{ std::stack<Real> @t1; std::queue<Real> @t2; for (int j = 0; j < n; ++j) @t1.push($s[j] * $r), @t2.push($s[j]);"
    " for (; !@t1.empty(); @t1.pop(), @t2.pop()) $l += @t1.top() * sin(@t2.front()); }",
    "{ std::priority_queue<Real> @t1(x.begin(), x.begin() + 4); @t1.push($e + $k); @t1.pop(); $l = @t1.top(); }",
    "const auto @t1 = std::make_shared<Real>($e), @t2 = $c ? @t1 : std::make_shared<Real>($r); Real &@p1 = *@t1,"
    " &@p2 = *@t2;",
    "{ auto @t1 = std::make_shared<Vector>(4, $e); const std::weak_ptr<Vector> @t2 = @t1; if ($c) @t1.reset();"
    " if (const auto @t3 = @t2.lock()) $l += digest(*@t3); }",
    "Choice @Y = Real($e);",
    "if ($c) $Y = Point{$e, $r}; else $Y = $i;",
    "$Y = Vector(4, $e);",
    "if (Real* @t1 = std::get_if<Real>(&$Y)) *@t1 *= cos($e);",
    "std::any @Z = Real($e);",
    "if ($c) $Z = Vector(4, $e); else $Z = $i;",
    "$Z = $Z;",
    "{ std::valarray<Real> @t1{$e, $r, $r, $r}; const std::valarray<Real> @t2 = @t1 * @t1.cshift(1) + Real($r);"
    " @t1[std::slice(0, 2, 2)] = Real($e); @t1 -= @t2; $l = tanh(@t1.sum()); }",
]

JUMPS = [
    "try {\n$G} catch (const Rejected& @t1) { total += @t1.code * $r;\n$B}",
    "try {\n$G} catch (const std::logic_error&) { total += 1; } catch (const std::exception&) {\n$B}",
    "try { const ScaleOnExit @t1($p, $e); if ($c) throw Rejected($i);\n$G} catch (...) { $l += $e; }",
    "try { const Real @t1 = attempt($p, $e); total += @t1; } catch (const Rejected&) { $l *= cos($e); }",
    "$?guardedtry {\n$G} catch (const Rejected&) { $l += $e; if ($c) throw; }",
    *["$?guardedif ($c) throw Rejected($i);", "$?guarded{ const Real @t = attempt($p, $e); total += @t; }"] * 12,
    "{ if ($c) goto @t1; {\n$B} @t1: $l += $e; }",
    "{ int @I1 = 0; @t1: {\n$B} if (++@I1 < $n) goto @t1; }",
    "{ int @I1 = 0; if ($c) goto @t2; @t1: $l *= cos($e); @t2: {\n$B} if (++@I1 < n) goto @t1; }",
    "{ for (int j = 0; j < n; ++j) for (int @I1 = 0; @I1 < 2; ++@I1) { const Vector @s(4, $e); if ($c) goto @t1;\n$L}"
    " $l += $r; @t1:; }",
]

C_STYLE = [
    "Tagged @U1; if ($c) @U1.set(Real($e));",
    "if ($c) $U.set(Point{$e, $r}); else $U.set(long{$i});",
    "$U = $U;",
    "{ auto* @t1 = static_cast<Real*>(std::malloc(n * sizeof(Real))); for (int j = 0; j < n; ++j) @t1[j] = $s[j] * $e;"
    " $l = digest({@t1, @t1 + n}); std::free(@t1); }",
    "{ auto* @t1 = static_cast<Real*>(std::calloc(2, sizeof(Real))); @t1[$i % 2] += $e;"
    " $l = sin(@t1[0] - 2 * @t1[1]); std::free(@t1); }",
    "Real @t1[n + 2]; const std::span<Real> @A1(&@t1[0], n + 2); std::fill(@A1.begin(), @A1.end(), $e); @t1[n] = $r;",
    "{ Wide @t1 = $e; for (int j = 0; j < n; ++j) @t1 = @t1 * 0.5L + $s[j]; $l = Real(@t1 / (1 + @t1 * @t1)); }",
    "{ static const std::vector<double> @t1{$k, $k, $k}; $l += @t1[$i % 3] * $r; }",
    "$?effects{ static int @t1; @t1 = $i; $l += @t1 % 3 * $r; }",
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
