
    .arm
    .global _start
_start:
    .space 0x18
    .type hyp_irq, %function
hyp_irq:
    push {r0-r3, lr}
    bl hyp_switch_guest
    pop {r0-r3, lr}
    eret
    .size hyp_irq, . - hyp_irq
    .type hyp_switch_guest, %function
hyp_switch_guest:
    mcrr p15, 6, r0, r1, c2
    isb
    bx lr
    .size hyp_switch_guest, . - hyp_switch_guest
