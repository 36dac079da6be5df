// SPDX-License-Identifier: GPL-2.0
/* A C extension for the Python suites. The limited API lets one binary serve most builds. */
#include <pyconfig.h>
#ifndef Py_GIL_DISABLED
#define Py_LIMITED_API 0x030b0000
#endif
#include <Python.h>
#include <pthread.h>
#include <signal.h>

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
	pthread_setname_np(pthread_self(), PyUnicode_AsUTF8AndSize(name, NULL));
	Py_RETURN_NONE;
}

/* Runs a script in a new interpreter, on this thread. */
static PyObject *ext_in_interpreter(PyObject *module, PyObject *source)
{
	const char *text = PyUnicode_AsUTF8AndSize(source, NULL);
	PyThreadState *outer = PyThreadState_Get(), *inner = Py_NewInterpreter();
	PyObject *globals = PyModule_GetDict(PyImport_AddModule("__main__"));
	PyObject *code = Py_CompileString(text, "<other>", Py_file_input);

	if (!code || !PyEval_EvalCode(code, globals, globals))
		Py_FatalError("the script failed");
	Py_DECREF(code);
	Py_EndInterpreter(inner);
	PyThreadState_Swap(outer);
	Py_RETURN_NONE;
}

static PyThreadState *first_state;

static PyObject *call_in(PyThreadState *state, PyObject *callable)
{
	PyThreadState *outer = PyThreadState_Swap(state);
	PyObject *result = PyObject_CallNoArgs(callable);

	PyThreadState_Swap(outer);
	return result;
}

static PyObject *ext_in_new_state(PyObject *module, PyObject *callable)
{
	PyThreadState *state = PyThreadState_New(PyInterpreterState_Get());
	PyObject *result;

	first_state = first_state ?: PyThreadState_Get();
	result = call_in(state, callable);
	PyThreadState_Clear(state);
	PyThreadState_Delete(state);
	return result;
}

static PyObject *ext_in_first_state(PyObject *module, PyObject *callable)
{
	return call_in(first_state, callable);
}

struct loan {
	PyThreadState *state;
	PyObject *callable;
};

static void *borrow(void *arg)
{
	struct loan *loan = arg;
	PyObject *result;

	PyEval_RestoreThread(loan->state);
	result = PyObject_CallNoArgs(loan->callable);
	PyEval_SaveThread();
	return result;
}

/* Makes a state in this thread and calls in it from another, which has no Python of its own. */
static PyObject *ext_lend_state(PyObject *module, PyObject *callable)
{
	struct loan loan = { PyThreadState_New(PyInterpreterState_Get()), callable };
	void *result = NULL;
	pthread_t thread;

	if (!pthread_create(&thread, NULL, borrow, &loan)) {
		PyThreadState *own = PyEval_SaveThread();

		pthread_join(thread, &result);
		PyEval_RestoreThread(own);
	}
	return result;
}

static void on_signal(int number)
{
	getpgid(0);
}

/* Calls @callable. SIGUSR1 is then a sample, on a stack that lies above the call's frames. */
static PyObject *ext_with_signal_stack(PyObject *module, PyObject *callable)
{
	struct sigaction action = { .sa_handler = on_signal, .sa_flags = SA_ONSTACK };
	char room[1 << 16];
	stack_t stack = { .ss_sp = room, .ss_size = sizeof(room) }, old;
	PyObject *result;

	if (sigaltstack(&stack, &old) || sigaction(SIGUSR1, &action, NULL))
		return PyErr_SetFromErrno(PyExc_OSError);
	result = PyObject_CallNoArgs(callable);
	sigaltstack(&old, NULL);
	return result;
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
	{ "in_first_state", ext_in_first_state, METH_O, NULL },
	{ "in_interpreter", ext_in_interpreter, METH_O, NULL },
	{ "in_new_state", ext_in_new_state, METH_O, NULL },
	{ "lend_state", ext_lend_state, METH_O, NULL },
	{ "rename", ext_rename, METH_O, NULL },
	{ "through_vm", ext_through_vm, METH_O, NULL },
	{ "with_signal_stack", ext_with_signal_stack, METH_O, NULL },
	{}
};

static struct PyModuleDef definition = {
	PyModuleDef_HEAD_INIT, .m_name = "extension", .m_methods = methods,
};

PyMODINIT_FUNC PyInit_extension(void)
{
	PyObject *module = PyModule_Create(&definition);

#ifdef Py_GIL_DISABLED
	if (module)
		PyUnstable_Module_SetGIL(module, Py_MOD_GIL_NOT_USED);
#endif
	return module;
}
