"""How C++ names, types and comments appear in Python."""

import ast
import inspect
import pickle
import unittest
from pathlib import Path

import bound
import numpy as np
from bound.physics import springs
from reference import assert_close

LAYER = {"weights": [[1, 2], [3, 4]], "bias": {"shift": 0.5}}


class Functions(unittest.TestCase):
    def test_overloads_are_chosen_by_type(self):
        self.assertEqual([bound.power(4.0), bound.power(4), bound.power(np.float32(4))], [16, 16, 12])
        g = bound.power_grad(4.0, times=5)
        self.assertEqual((g.d_a, type(g.d_a)), (5, np.float32))
        with self.assertRaisesRegex(TypeError, "(?s)no overload.*'times' must be int32, not float"):
            bound.power(4.0, 2.5)
        with self.assertRaisesRegex(TypeError, "'times' must fit in int32, which 4294967296 does not"):
            bound.power(4.0, 2**32)

    def test_instantiations_have_names_of_their_own(self):
        self.assertEqual((bound.raised_double_2(5), bound.raised_double_3_grad(5).d_x), (2 * 25, 3 * 75))
        with self.assertRaisesRegex(TypeError, "call one of raised_double_2_grad, raised_double_3_grad"):
            bound.raised_grad(5)

    def test_a_member_takes_its_object_first(self):
        g = bound.height_grad(bound.Line(2, 1), t=3)
        self.assertEqual((g.value, g.d_self, g.d_t), (7, bound.Line(3, 1), 2))
        self.assertEqual(bound.height(self={"slope": 2, "offset": 1}, t=3), 7)

    def test_maps_are_dicts(self):
        prices, basket = {"of": {"tea": 2, "rye": 3, "oil": 5}}, {"tea": 4, "oil": 1}
        g = bound.cost_grad(prices, basket)
        self.assertEqual((g.value, g.d_prices.of), (13, {"tea": 4, "rye": 0, "oil": 1}))
        self.assertEqual(bound.cost_jvp(prices, basket, {"of": {"oil": 1, "rye": 1, "tea": 2}}).d_value, 9)
        with self.assertRaisesRegex(ValueError, "does not have the shape"):
            bound.cost_jvp(prices, basket, {"of": {"oil": 1}})
        with self.assertRaisesRegex(TypeError, r"basket\['tea'\]"):
            bound.cost(prices, {"tea": 0.5})
        with self.assertRaisesRegex(TypeError, "must be a dict, not list"):
            bound.cost(prices, [("tea", 1)])

    def test_namespaces_defaults_and_keywords(self):
        self.assertEqual(springs.energy([2, 3]), 15)
        g = bound.physics.springs.energy_grad(lambda_=10, in_=[2, 3])
        assert_close([g.d_in, g.d_lambda], [[30, 20], 6])
        self.assertEqual(str(inspect.signature(springs.energy)), "(in_: npt.ArrayLike, lambda_: float = 2.5) -> float")
        with self.assertRaisesRegex(ValueError, r"'in_' must have shape \(2,\), but has shape \(3,\)"):
            springs.energy([1, 2, 3])

    def test_comments_stay_text(self):
        comment = 'The summed logistic loss.\nIt has "quotes", a \\n backslash, ??/ and """ in its comment: é.'
        self.assertEqual(bound.loss.__doc__, comment)
        self.assertEqual(bound.loss_grad.__doc__, f"The value and gradient of `loss`.\n\n{comment}")
        self.assertIn("\nIn single precision.", bound.power.__doc__)
        self.assertEqual(bound.Layer.__doc__, "One step of a network.\n\nweights: one row for each output")
        self.assertFalse(bound.waves.__doc__)

        stubs = ast.parse(Path(bound.__file__).with_name("bound.pyi").read_text(encoding="utf-8"))
        declared = {node.name: node for node in stubs.body if hasattr(node, "name")}
        self.assertEqual(ast.get_docstring(declared["loss"]), comment)
        self.assertEqual(set(declared), {name for name in vars(bound) if not name.startswith("_")})


class Types(unittest.TestCase):
    def test_structs_as_dicts_or_classes(self):
        layer = bound.Layer(weights=np.array([[1.0, 2], [3, 4]]), bias=bound.Layer_Bias(0.5))
        self.assertEqual((layer.name, layer.rate, layer.activation), ("layer", 1, bound.Activation.None_))
        for given in LAYER, pickle.loads(pickle.dumps(layer)):
            output = bound.forward([given], [1, 10])
            self.assertEqual((output.values.tolist(), output.last, output.name), ([21.5, 43.5], (87, 7), "layer"))

    def test_pullback_of_nested_structs(self):
        layer = {**LAYER, "activation": "square", "name": "é\0", "rate": 2}
        recorded = bound.forward_vjp([layer], [1, 10])
        self.assertEqual(recorded.value.name, "é\0")
        d = recorded.pullback({"values": [1, 0], "last": (0.5, 0)})
        slopes = 2 * np.array([42.5, 86.5])
        (d_layer,) = d.d_layers
        assert_close([d_layer.weights, d_layer.bias.shift], [2 * np.outer(slopes, [1, 10]), slopes.sum()])
        assert_close([d.d_values, d_layer.rate], [2 * slopes @ LAYER["weights"], 0])

    def test_refusals_name_the_field(self):
        for error, message, layer in [
            (TypeError, r"'layers\[0\]' lacks the field 'bias' of Layer", {"weights": []}),
            (TypeError, r"'layers\[0\]' has the key 'rat', which is not a field", {**LAYER, "rat": 1}),
            (TypeError, r"'layers\[0\].weights\[1\]' must hold float64", {**LAYER, "weights": [[1], ["a"]]}),
            (TypeError, r"'layers\[0\].name' must be str, not int", {**LAYER, "name": 1}),
            (ValueError, r"activation' must be .* \(None_, square\), not 7", {**LAYER, "activation": 7}),
            (TypeError, "must be a Layer or a dict, not list", [1, 2]),
        ]:
            with self.assertRaisesRegex(error, message):
                bound.forward([layer], [1, 10])

    def test_other_containers_and_aux(self):
        leaf = bound.Tree([True, False], [], grid=[[1, 2], [3, 255]], modes=["square", 0])
        g = bound.mixed_grad([[1, 2], [3, 4]], 5 + 6j, 2, {"flags": [], "children": [leaf]})
        assert_close([g.value, g.d_points, g.d_z, g.d_scale], [88, [[4, 2], [8, 6]], 12 + 10j, 44])
        (child,), letters = g.aux[0].children, g.aux[1]
        self.assertEqual((child.flags.tolist(), child.grid.tolist(), letters), ([True, False], leaf.grid, 4))
        self.assertEqual(child.modes, [bound.Activation.square, bound.Activation.None_])
        self.assertIsNone(bound.mixed_grad([], 1, None, leaf).d_scale)


if __name__ == "__main__":
    unittest.main()
