// SPDX-License-Identifier: GPL-2.0
/* A C extension for python_load.py. The limited API lets one binary serve every version. */
#define Py_LIMITED_API 0x030b0000
#include <Python.h>
#include <sys/prctl.h>

#include "../../examples/tinyvm/vm.h"

static PyObject *ext_burn(PyObject *module, PyObject *count)
{
	volatile long left = PyLong_AsLong(count);

	Py_BEGIN_ALLOW_THREADS
	while (left > 0)
		left--;
	Py_END_ALLOW_THREADS
	Py_RETURN_NONE;
}

static PyObject *ext_call(PyObject *module, PyObject *callable)
{
	return PyObject_CallNoArgs(callable);
}

static PyObject *ext_rename(PyObject *module, PyObject *name)
{
	prctl(PR_SET_NAME, PyUnicode_AsUTF8AndSize(name, NULL));
	Py_RETURN_NONE;
}

static long call_python(long callable)
{
	return (long)PyObject_CallNoArgs((PyObject *)callable);
}

#define PASS_TO(function) \
	((const struct instruction[]) { { OP_CALL, .callee = function }, { OP_RETURN } })

static struct function host = { .machine_code = call_python };
static struct function compiled = { .name = "compiled", .code = PASS_TO(&host) };
static struct function interpreted = { .name = "interpreted", .code = PASS_TO(&compiled) };

/* Calls @callable through the example VM, which is a second runtime. */
static PyObject *ext_through_vm(PyObject *module, PyObject *callable)
{
	if (!compiled.machine_code &&
	    (!jit_compile(&compiled) || profile_start(false) || profile_compiled(&compiled)))
		return PyErr_Format(PyExc_OSError, "the VM cannot start");
	return (PyObject *)vm_call(&interpreted, (long)callable);
}

static PyMethodDef methods[] = {
	{ "burn", ext_burn, METH_O, NULL },
	{ "call", ext_call, METH_O, NULL },
	{ "rename", ext_rename, METH_O, NULL },
	{ "through_vm", ext_through_vm, METH_O, NULL },
	{}
};

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT, .m_name = "extension", .m_methods = methods,
};

PyMODINIT_FUNC PyInit_extension(void)
{
	return PyModule_Create(&definition);
}
