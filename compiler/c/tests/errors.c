#define PAIR(a, b) a b
#define BROKEN(a) #b // error: must follow `#`
#if 1 + // error: expected a value
#endif
#error stop here // error: stop here
int once = 1;
int once = 2; // error: defined twice
long once_more, once; // error: has the type `long` here
static int late(int), f(void) // error: expected `;`
unknown_t variable; // error: not a type
struct hollow hollow; // error: incomplete type
struct twice { int a; char a; }; // error: already a member
struct wide { int a : 17; }; // error: from 0 to 16
char huge[70000]; // error: too large
int varying = once; // error: must be constant
_Static_assert(sizeof(int) == 4, "needs 32 bits"); // error: needs 32 bits
short long both; // error: do not go together
__int128 wider; // error: not supported

int main(void)
{
    const int fixed = 1;
    struct twice record;
    PAIR(1); // error: takes 2 arguments, not 1
    fixed = 2; // error: read-only
    missing++; // error: `missing` is not declared
    missing--;
    record.b = 1; // error: no member `b`
    (&record).a = 1; // error: with `->`
    once = record; // error: cannot convert
    once = (1 + ; // error: expected an expression
    once = 08; // error: not a valid number
    *once = 1; // error: only a pointer
    main(1); // error: takes 0 arguments
    break; // error: not in a loop
    switch (once) { case 1: case 2 - 1: ; } // error: already has this case
    goto nowhere; // error: no label
    goto inside; // error: variable-length array
    { int array[once]; inside: return array[0]; }
}
