// Makes the library an extension module, whose contents the `shardgrad` package fills in when it is imported.
#pragma once

#define Py_LIMITED_API 0x030b0000
#include <Python.h>

#include <shardgrad/python/registration.h>

namespace shardgrad::detail::python {

inline int fill_extension(PyObject* module) {
  PyObject* const package = PyImport_ImportModule("shardgrad._modules");
  if (package == nullptr) return -1;
  PyObject* const result = PyObject_CallMethod(package, "populate", "OsK", module, version(),
                                               reinterpret_cast<unsigned long long>(directory()));
  Py_DecRef(package);
  Py_DecRef(result);
  return result == nullptr ? -1 : 0;
}

inline PyObject* define_extension(const char* name) {
  static PyModuleDef_Slot slots[] = {{Py_mod_exec, reinterpret_cast<void*>(fill_extension)}, {}};
  static PyModuleDef definition{PyModuleDef_HEAD_INIT, name, nullptr, 0, nullptr, slots, nullptr, nullptr, nullptr};
  return PyModuleDef_Init(&definition);
}

} // namespace shardgrad::detail::python

#define SG_DETAIL_EXTENSION(name)                                                                                      \
  PyMODINIT_FUNC PyInit_##name() { return shardgrad::detail::python::define_extension(#name); }
#define SG_DETAIL_EXTENSION_NAMED(name) SG_DETAIL_EXTENSION(name)
SG_DETAIL_EXTENSION_NAMED(SHARDGRAD_PYTHON_MODULE)
