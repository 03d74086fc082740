struct node {
    long value;
    struct node* next;
};

extern int weights[32];

long weigh(int count);
void mark(int slot);
struct node* push(struct node* next, long value);
