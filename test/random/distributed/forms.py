"""The grammar of distributed programs: C++ with holes, which generator.py fills.

    $name    one of FORMS[name], or what a variable in scope offers under that name in VARIABLES
    @kind    declares a variable. A kind that VARIABLES lacks is private to the form
    #        a kind of container, the same throughout the form: Reals, Cells, Lists or Matrix
    %        a second kind of container
    $?flag   expands to nothing, and needs that flag

A hole with a digit is filled the same way throughout its form. The first form of a name is the simplest, and ends a
recursion. Names that start with `body` see no outer container, and write no outer variable. Every container that is not
empty has `size` elements. Expressions have no side effects, and at most one operand of a call may throw.
"""

KINDS = ["Reals", "Cells", "Lists", "Matrix"]

# Variables that the rest of their own form may use. Others are in scope only after it.
PARAMETERS = ("of", "index", "counter", "alias")

VARIABLES = {
    "real": {"r": ["{}"], "l": ["{}"]},
    "vector": {"r": ["{}[0]", "{}[1]", "{}[2]"]},
    "counter": {"i": ["{}"] * 2},
    "index": {"i": ["static_cast<int>({})"] * 3, "own": ["sin(Real(1.0 + {}))"]},
    "ofReals": {"own": ["{}"]},
    "ofCells": {"own": ["{}.u", "{}.v"], "i": ["{}.count"]},
    "ofLists": {"own": ["{}[0]", "{}.back()"]},
    "ofMatrix": {"own": ["{}[0]", "{}[1]"]},
    "given#": {"given#": ["{}"]},
    "known#": {"known#": ["{}"]},
    "const#": {"held#": ["{}"]},
    "variable#": {"held#": ["{}"], "place#": ["{}"] * 2, "fixed#": ["{}"]},
    "alias#": {"held#": ["{}"] * 2, "place#": ["{}"] * 3, "fixed#": ["{}"]},
    "state#": {
        "held#": ["{}.now", "{}.before"],
        "place#": ["{}.now", "{}.before"],
        "fixed#": ["{}.now"],
        "state#": ["{}"],
        "r": ["{}.gain"],
        "l": ["{}.gain"],
    },
    "array#": {"held#": ["{}[$i % 2]", "{}[0]"], "place#": ["{}[$i % 2]", "{}[0]"], "fixed#": ["{}[1]"]},
    "stack#": {"held#": ["{}.back()", "{}[0]"], "place#": ["{}.back()", "{}[0]"], "stack#": ["{}"]},
    "pair#": {"held#": ["{}.first"], "place#": ["{}.first"], "r": ["{}.second"]},
    "owner#": {"held#": ["(*{})"], "place#": ["(*{})"] * 2},
    "table#": {"held#": ["{}.at($i % 2)"], "place#": ["{}[$i % 2]"]},
    "choice#": {"held#": ["std::get<1>({})"], "place#": ["std::get<1>({})"]},
    "curve": {"curve": ["{}->at"], "r": ["{}->at(0.4)"]},
    "function": {"curve": ["{}"], "r": ["{}(0.4)"]},
    "rates": {"r": ["{}.at($i % 2)"], "l": ["{}[1]"]},
    "optional#": {"held#": ["{}.value_or($known#)"], "optional#": ["{}"]},
    "history#": {"held#": ["{}.first()", "{}.last()"], "history#": ["{}"]},
    "helper#": {"helper#": ["{}"]},
}

SCALARS = {
    "e": ["$r", "sin($e + $k)", "($e * $r)", "($r + $k * $e)", "tanh($e)", "($c ? $r : $e)"],
    "c": ["$i % 2 == 0", "$r > $k", "$r > $k", "n > 2", "$i > 1"],
    "i": ["n"],
    "times": ["n", "n", "3", "n - 2"],
    # What a body computes: from its elements alone, from what it captures alone, or from both.
    "term": [
        *["$own * $r", "sin($own + $r)", "$own * $e", "$own + $k * $r", "sin($own * $own) * $r"] * 2,
        "$own",
        "$k * $own",
        "cos($own)",
        *["$curve($own)"] * 6,
        "unaries[$i % 3]($own * $r)",
        "$r",
        "($own > $k ? $own * $r : $r)",
        "($own > $k ? Real($k) : $own)",
    ],
    "positive": ["(1.5 + sin($term))"],
}

BODIES = {
    "elementReals": ["Real($term)"],
    "elementCells": ["Cell{$term, $own, 1}", "Cell{$k, $term, $i}", "Cell{$term, $term, 2}"],
    "elementLists": ["Vector{$term, $own}", "Vector(2, $term)"],
    "return#": [
        *["return $element#;"] * 8,
        *["$?throws$raiseInBody return $element#;"] * 4,
        "$?throwsconst auto @t1 = $element#; $raiseInBody return @t1;",
        "if ($own > $k) return $element#; return $element#;",
        "Real @real1 = $own; for (int j = 0; j < n; ++j) @real1 = sin(@real1 + $r); const Real @ofReals = @real1;"
        " return $element#;",
        "$?nests\nReal total = $own;\n$block const Real @ofReals = total; return $element#;",
    ],
    "returnLists": [
        "Vector @t1; for (int j = 0; j < 2; ++j) @t1.push_back($term); $?throws$raiseInBody return @t1;",
        "Vector @t1{$term}; if ($own > $k) @t1.push_back($r); return @t1;",
    ],
    "bodyFrom%To#": ["[&](Of% @of%) { $return# }"],
    "bodyFromIndexTo#": ["[&](std::size_t @index) { $return# }"],
    "bodyOfTaskTo#": ["[&] { const Real @ofReals = $r; $return# }"],
    "bodyWithStages": [
        "[&](std::size_t @index) { const Real @real = $term; return Real($withinTask); }",
        "[&](std::size_t @index) { const Vector @vector{$term, $r, $own}; return Real($withinTask * $own); }",
        "[&](std::size_t @index) { Real @real1 = $term; Vector @vector2{$r, $own, $k};"
        " for (int j = 0; j < n; ++j) @vector2[j % 3] = @real1 = sin(0.2 * $withinTask); return @real1; }",
    ],
    "withinTask": [
        "sg::map_reduce(sg::range($size), $bodyFromIndexToReals)",
        "sg::map_reduce(sg::map(sg::range($size), $bodyFromIndexTo#), $bodyFrom#ToReals)",
        "digest(sg::gather(sg::map(sg::range($size), $bodyFromIndexTo#)))",
        "digest(sg::accumulate(sg::map(sg::range($size), $bodyFromIndexToReals), Vector(2, $r), $bodyOfBinsReals))",
        "sg::logsumexp(sg::map(sg::range($size), $bodyFromIndexToReals))",
    ],
    "bodyFromRealsAnd%To#": ["[&](Real @ofReals, Of% @of%) { $return# }"],
    "bodyFrom%AndIndexTo#": ["[&](Of% @of%, std::size_t @index) { $return# }"],
    "bodyOfRow": [
        "[&](std::size_t @index, std::span<Real> out) { out[0] = $term; $?throws$raiseInBody out[1] = $own; }",
        "[&](std::size_t @index, std::span<Real> out) { out[$i % 2] = $term; }",
    ],
    "bodyOfKnownRow": ["[](std::size_t i, std::span<Real> out) { out[i % 2] = $k * i; }"],
    "bodyOfBins#": [
        "[&](Vector& bins, Of# @of#) { bins[$own > $k] += $term; }",
        "[&](Vector& bins, Of# @of#) { bins[0] += $term; $?throws$raiseInBody bins[1] += $own; }",
    ],
    "bodyOfTotal#": ["[&](Cell& sums, Of# @of#) { sums.u += $term; sums.count += 1; }"],
    "bodyOfFactor#": ["[&](Of# @of#) { return Cell{cos($term), $own, 1}; }"],
    "bodyOfDose#": ["[&](Real dose, Of# @of#) { return $atDose; }"],
    "bodyOfBound#": ["[&](Real bound, Of# @of#) { return $atBound; }"],
    "bodyOfScaledDose#": ["[&](Real dose, Of# @of#) { return dose * $positive; }"],
}

SINGULARITIES = {
    "atDose": [
        "AT_LIMIT(value_of(dose) == 0, 0, sqrt(dose * $positive))",
        "AT_LIMIT(value_of(dose) == 0, 0, sqrt($positive * dose) * $own)",
        "AT_LIMIT(value_of(dose) == 0, 0, pow(dose / $positive, 0.3 * $positive))",
        "AT_LIMIT(value_of(dose) == 0, 0, pow(dose, $positive))",
        "AT_LIMIT(value_of(dose) == 0, 1, exp(-sqrt(dose * dose * $positive)))",
        "AT_LIMIT(value_of(dose) == 0, 0, exp(log(dose) * $positive))",
        "AT_LIMIT(value_of(dose) == 0, 0, 1 / (1 + $positive / dose))",
        "AT_LIMIT(value_of(dose) == 0, 0, hypot(dose * $positive, dose * $own))",
    ],
    "atBound": [
        "AT_LIMIT(!isfinite(bound), bound > 0 ? 1 : -1, erf((bound - $term) / $positive))",
        "AT_LIMIT(!isfinite(bound), bound > 0 ? 1 : -1, tanh(bound * $positive))",
        "AT_LIMIT(!isfinite(bound), 0, exp(-bound * bound * $positive))",
        "AT_LIMIT(!isfinite(bound), bound > 0 ? 0 : 1, 1 / (1 + exp(bound * $positive + $own)))",
        "AT_LIMIT(!isfinite(bound), 0, ($term) / (1 + bound * bound))",
        "fmin(fabs(bound), $positive)",
    ],
}

# `trap` is 0 at the points where nothing may throw.
EXCEPTIONS = {
    "error": ["std::domain_error", "std::runtime_error", "std::range_error"],
    "raise": [
        "if (trap == 1) throw $error(site($number));",
        "if (trap > 0 && $c) throw $error(site($number + $i));",
        'if (trap == 2) throw $error("site $number");',
        "total += x.at(2 * trap);",
    ],
    "raiseInBody": [
        "if (trap > 0 && $own > $k) throw $error(site($number + $i));",
        'if (trap == 1 && $own < $k) throw $error("site $number");',
        "if (trap == 2 && $i % 3 == 2) throw $error(site($number + $i));",
    ],
}

CONTAINERS = {
    # One that exists already, and so costs no operation.
    "some#": ["$held#"] * 6 + ["$given#", "$known#"],
    "start#": [
        *["$known#"] * 4,
        *["$given#", "$held#", "$made#", "sg::zeros_like($known#)"] * 2,
        "sg::zeros_like($some#)",
        "sg::stop_gradient($some#)",
        "$madeOfData#",
        "$madeOfData#",
    ],
    "next#": [*["$made#"] * 4, "$start#", "$given#", "$held#", "($c ? $some# : $some#)", "either($c, $some#, $some#)"],
    "made#": [
        *["sg::map($some#, $bodyFrom#To#)"] * 6,
        *["sg::map($some%, $bodyFrom%To#)", "sg::map(sg::zip($someReals, $some#), $bodyFromRealsAnd#To#)"] * 2,
        "sg::map(sg::zip($some%, sg::range($size)), $bodyFrom%AndIndexTo#)",
        "sg::map(sg::range($size), $bodyFromIndexTo#)",
        "sg::map(sg::range($some%.layout()), $bodyFromIndexTo#)",
        "sg::shard(sg::gather($some#))",
        "sg::shard(sg::gather($some#), $known%.layout())",
        "sg::reshard($some#, $given%.layout())",
        "sg::balance($some#, [](Of#) { return 1.0; })",
        *["$helper#(x, n, trap, $some#, $fixed#)"] * 8,
    ],
    "madeReals": [
        *["$?limits$?outsidesg::map(sg::zip(data.doses, $some%), $bodyOfDose%)"] * 4,
        *["$?limits$?outsidesg::map(sg::zip(data.bounds, $some%), $bodyOfBound%)"] * 4,
        *[
            "$?limits$?outsidesg::map(sg::map(sg::zip(data.doses, $some%), $bodyOfScaledDose%),"
            " [](Real v) { return AT_LIMIT(value_of(v) == 0, 0, sqrt(v)); })"
        ]
        * 2,
        "sg::shard(Vector($size, $e))",
    ],
    "madeMatrix": [
        "sg::make_rows<Real>($size, 2, $bodyOfRow)",
        "sg::reshard($someMatrix, $given%.layout())",
        "$givenMatrix",
    ],
    "madeOfDataReals": [
        "sg::map(sg::range($size), [](std::size_t i) { return Real(0.1 * i); })",
        "sg::shard(Vector($size, $k))",
        "$?outsidesg::shard(data.whole)",
        "$?outsidesg::scatter(data.whole)",
        "$?outsidesg::batch(d, 0, 1)",
        "$?outsidesg::borrow(d.local())",
    ],
    "madeOfDataCells": ["sg::map(sg::range($size), [](std::size_t i) { return Cell{0.1 * i, $k, 1}; })"],
    "madeOfDataLists": ["sg::map(sg::range($size), [](std::size_t i) { return Vector{0.1 * i, $k}; })"],
    "madeOfDataMatrix": ["sg::make_rows<Real>($size, 2, $bodyOfKnownRow)"],
}

REDUCTIONS = {
    # Depends on all of its container, which `$subject#` is.
    "reduced#": [
        *["digest(sg::gather($subject#))"] * 8,
        *["digest(sg::sum($subject#))"] * 3,
        *["sg::map_reduce($subject#, $bodyFrom#ToReals)"] * 3,
        "digest(sg::map_reduce($subject#, $bodyFrom#To%))",
        "sg::map_reduce(sg::zip($someReals, $subject#), $bodyFromRealsAnd#ToReals)",
        "digest(sg::accumulate($subject#, Vector(2, $r), $bodyOfBins#))",
        "digest(sg::accumulate($subject#, Cell{}, $bodyOfTotal#))",
        "digest(sg::map_reduce($subject#, $bodyOfFactor#, Cell{1, 0, 0},"
        " [](Cell f, Cell g) { return compose(f, g); }))",
        *["$?limits$?outsidesg::map_reduce(sg::zip(data.doses, $subject#), $bodyOfDose#)"] * 3,
        *["$?limits$?outsidesg::map_reduce(sg::zip(data.bounds, $subject#), $bodyOfBound#)"] * 3,
    ],
    "reducedReals": [
        *["sg::sum($subjectReals)"] * 4,
        "sg::max($subjectReals)",
        "sg::min($subjectReals)",
        "sg::logsumexp($subjectReals)",
        "sg::reduce($subjectReals, 0.0, [](Real a, Real b) { return a + b; })",
    ],
    "subject#": ["$held#"],
    **{f"member{kind}": [kind.lower()] for kind in KINDS},
    "tasks": [
        "sg::pmap_reduce(n, $bodyFromIndexToReals)",
        "digest(sg::pmap_reduce(n, $bodyFromIndexTo#))",
        "digest(sg::pmap(n, $bodyFromIndexTo#))",
        *["sg::pmap_reduce(n, $bodyWithStages)", "digest(sg::pmap(n, $bodyWithStages))"] * 2,
        "digest(sg::on_root($bodyOfTaskTo#))",
        "std::apply([](Real a, const auto& b) { return a * digest(b); },"
        " sg::parallel($bodyOfTaskToReals, $bodyOfTaskTo#))",
    ],
}

STATEMENTS = {
    "declaration": [
        *["# @variable# = $start#;"] * 8,
        "# @variable#1; if ($c) @variable#1 = $start#;",
        "# @variable#1; @variable#1 = $start#;",
        "State<#> @state#{$start#, $r, $some#};",
        "State<#> @state#1{}; @state#1.now = $start#; @state#1.before = @state#1.now;",
        "std::array<#, 2> @array#{$start#, $some#};",
        "# @array#[2] = {$some#, $start#};",
        "std::vector<#> @stack#{$start#};",
        "std::vector<#> @stack#(2, $start#);",
        "std::vector<#> @stack#1; @stack#1.push_back($start#);",
        "std::pair<#, Real> @pair#($start#, $r);",
        "auto @owner# = std::make_unique<#>($start#);",
        "std::optional<#> @optional#;",
        "std::optional<#> @optional# = $start#;",
        "History<#> @history#($start#);",
        "auto @owner# = std::make_shared<#>($start#);",
        "std::deque<#> @stack#{$start#};",
        "std::map<int, #> @table#{{0, $start#}, {1, $some#}};",
        "std::variant<int, #> @choice# = $start#;",
        *[
            "const auto @curve = make_curve($i, $e); # @variable# = $start#;",
            "const std::function<Real(Real)> @function = std::bind(blend, $e, std::placeholders::_1);"
            " # @variable# = $start#;",
            "std::map<int, Real> @rates{{0, $e}, {1, $r}}; # @variable# = $start#;",
        ]
        * 2,
    ],
    "change": [
        *["$place# = $next#;"] * 6,
        *["$place#1 = sg::map($place#1, $bodyFrom#To#);"] * 5,
        "$place# = $start#;",
        "$place#1 = sg::zeros_like($place#1);",
        "std::swap($place#, $place#);",
        "{ # @t1 = $next#; std::swap(@t1, $place#); }",
        "{ # @t1 = std::move($place#1); $place#1 = sg::map(@t1, $bodyFrom#To#); }",
        "{ # @t1 = $next#; $place# = std::move(@t1); }",
        "{ # @t1 = $next#; $place# = std::exchange($place#, @t1); }",
        "{ # @t1 = $some#; $place#1 = {}; if ($c) $place#1 = @t1; else $place#1 = $some#; }",
        "($c ? $place# : $place#) = $next#;",
        *["$state#1.before = std::exchange($state#1.now, #($next#));", "$state# = State<#>{$next#, $r, $some#};"] * 4,
        "{ State<#> @t1{$some#, $r, $next#}; std::swap(@t1, $state#); }",
        *["$stack#.push_back($next#);"] * 8,
        *["if ($stack#1.size() > 1) $stack#1.pop_back();", "$stack#.resize(2, #($some#));"] * 2,
        *["if ($stack#1.size() > 1) $stack#1.erase($stack#1.begin());", "$stack# = {$next#};"] * 2,
        *["$optional# = $next#;"] * 12,
        *["if ($c) $optional#.reset();", "if ($optional#1) $optional#1 = sg::map(*$optional#1, $bodyFrom#To#);"] * 4,
        *["$history#.push($next#);"] * 20,
    ],
    "statement": [
        *["$change"] * 8,
        *["$loop"] * 6,
        *["if ($c) {\n$block}", "if ($c) {\n$block} else {\n$block}", "$declaration"] * 2,
        *["$?throws$raise"] * 3,
        # The tool refuses a try block around an operation whose body may throw.
        *[
            "$?throwstry { # @t1 = $some#; std::swap(@t1, $place#); total += digest(sg::gather(@t1)); $raise"
            " $place# = @t1; } catch (const std::domain_error&) { total += $e; }"
        ]
        * 3,
        "{ int @t1 = 0; @label1: {\n$block} if (++@t1 < $times) goto @label1; }",
        *["$?loopif ($c) break;", "$?loopif ($c) continue;"],
        "$?returnsif ($c) return total + $reduced#;",
        "$?deliversif ($c) return Result{.total = total, .$member# = $some#};",
        "const # @const# = $next#;",
        "const #& @const# = $c ? $fixed# : $given#;",
        "#& @variable# = $c ? $fixed# : $fixed#;",
        "$l = sin(0.2 * $reduced#);",
        "total += 0.2 * $reduced#;",
        *["Real @real = sin($tasks);", "total += sin($tasks);"],
        "switch ($i % 3) { case 0: {\n$block} break; case 1: {\n$block} }",
    ],
    "mark": ["", "", *["$?checkpointsSG_CHECKPOINT() ", "$?checkpointsSG_CHECKPOINT(2) "] * 4],
    "loop": [
        *["$mark for (int @counter1 = 0; @counter1 < $times; ++@counter1) {\n$steps}"] * 5,
        "{ int @counter1 = 0; $mark while (@counter1++ < $times) {\n$steps} }",
        "{ int @counter1 = 0; $mark do {\n$steps} while (++@counter1 < 4 && $c); }",
        "{ # *@t1 = &$fixed#, *@t2 = &$fixed#; $mark for (int j = 0; j < n; ++j, std::swap(@t1, @t2)) {"
        " #& @alias# = *@t1;\n$steps} }",
    ],
}
