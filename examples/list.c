/* A program with a bug, for the debugger: no node ends the search. */
#include <stdio.h>

struct node { int value; struct node *next; };
static struct node nodes[3];

static int first_negative(struct node *list)
{
    while (list->value >= 0)
        list = list->next;
    return list->value;
}

int main(void)
{
    for (int i = 0; i < 3; i++) {
        nodes[i].value = 10 * i;
        nodes[i].next = i < 2 ? &nodes[i + 1] : NULL;
    }
    printf("%d\n", first_negative(nodes));
    return 0;
}
