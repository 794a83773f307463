// Runs the app inside this process. Were it to exec Python instead, the Dock and the request for
// the microphone would show Python's name.
#include <Python.h>
#include <dlfcn.h>
#include <libgen.h>

static void check(PyStatus status) {
    if (PyStatus_Exception(status)) Py_ExitStatusException(status);
}

int main(int argc, char **argv) {
    Dl_info libpython;
    char library[PATH_MAX], python[PATH_MAX + sizeof "/bin/python3"];
    if (!dladdr((void *)Py_RunMain, &libpython) || !realpath(libpython.dli_fname, library)) {
        fputs("Meanwhile cannot find its Python. Install it again.\n", stderr);
        return 1;
    }
    *strrchr(library, '/') = '\0';
    const char *home = dirname(library);
    snprintf(python, sizeof python, "%s/bin/python3", home);

    // These belong to a Python of the user's own, and would reach the app's child processes.
    unsetenv("PYTHONHOME");
    unsetenv("PYTHONPATH");

    PyConfig config;
    PyConfig_InitPythonConfig(&config);
    config.isolated = 1;
    config.parse_argv = 0;
    check(PyConfig_SetBytesArgv(&config, argc, argv));
    check(PyConfig_SetBytesString(&config, &config.home, home));
    check(PyConfig_SetBytesString(&config, &config.executable, python));
    check(PyConfig_SetBytesString(&config, &config.run_module, "meanwhile_app"));
    check(Py_InitializeFromConfig(&config));
    PyConfig_Clear(&config);
    return Py_RunMain();
}
