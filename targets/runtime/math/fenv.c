/* With no flags and one rounding mode, every request that <fenv.h> can spell already holds. */
#include <fenv.h>

int feclearexcept(int exceptions)
{
    return exceptions & FE_ALL_EXCEPT;
}

int feraiseexcept(int exceptions)
{
    return exceptions & FE_ALL_EXCEPT;
}

int fetestexcept(int exceptions)
{
    return exceptions & FE_ALL_EXCEPT;
}

int fegetexceptflag(fexcept_t *flags, int exceptions)
{
    *flags = 0;
    return exceptions & FE_ALL_EXCEPT;
}

int fesetexceptflag(const fexcept_t *flags, int exceptions)
{
    (void)flags;
    return exceptions & FE_ALL_EXCEPT;
}

int fegetround(void)
{
    return FE_TONEAREST;
}

int fesetround(int mode)
{
    return mode != FE_TONEAREST;
}

int fegetenv(fenv_t *environment)
{
    return *environment = 0;
}

int feholdexcept(fenv_t *environment)
{
    return fegetenv(environment);
}

int fesetenv(const fenv_t *environment)
{
    (void)environment;
    return 0;
}

int feupdateenv(const fenv_t *environment)
{
    return fesetenv(environment);
}
