#include "comm/message/mailbox.h"

size_t mailbox_section;

void mailbox_start(void)
{
    mailbox_section =
        node_reserve(sizeof(struct mailbox) + (size_t)node_size() * sizeof(struct shared_receipt));
}
