#define WIDTH 64
#include "whole.h"

double round(double x)
{
    return to_whole(double_bits(x), NEAREST_AWAY);
}

long lround(double x)
{
    return round(x);
}

long long llround(double x)
{
    return round(x);
}

double rint(double x)
{
    return to_whole(double_bits(x), NEAREST_EVEN);
}

long lrint(double x)
{
    return rint(x);
}

long long llrint(double x)
{
    return rint(x);
}

double nearbyint(double x)
{
    return rint(x);
}

long double roundl(long double x)
{
    return round(x);
}

long lroundl(long double x)
{
    return lround(x);
}

long long llroundl(long double x)
{
    return llround(x);
}

long double rintl(long double x)
{
    return rint(x);
}

long lrintl(long double x)
{
    return lrint(x);
}

long long llrintl(long double x)
{
    return llrint(x);
}

long double nearbyintl(long double x)
{
    return nearbyint(x);
}
