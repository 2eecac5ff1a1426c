// A lock-free stack keeps a version in the top 16 bits of each link. The 50 nodes on it can still
// be popped, so they are reachable; the 5 that were popped and dropped are lost.
// expect: push reachable_count 50
// expect: push lost_count 5
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define FRAME __attribute__((noipa))
#define ADDRESS_BITS 48
struct node {
    uint64_t next;
    char payload[92];
};
volatile uint64_t head;
uint64_t version;

FRAME void push(void) {
    struct node *node = calloc(1, sizeof *node);
    node->next = head;
    head = (uintptr_t)node | ++version << ADDRESS_BITS;
}

FRAME void pop_and_drop(void) {
    struct node *node = (struct node *)(head & ((UINT64_C(1) << ADDRESS_BITS) - 1));
    head = node->next;
    node->next = 0;
}

int main(void) {
    for (int i = 0; i < 55; i++) push();
    for (int i = 0; i < 5; i++) pop_and_drop();
    puts("50 nodes on the stack");
    return 0;
}
