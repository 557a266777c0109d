/**
 * The hierarchical wheel as a plain data structure: no clock, lock or thread.
 *
 * <p>A <em>deadline</em> is in the owner's units, and a <em>tick</em> is a whole number of those.
 *
 * <p>Any call can end in an {@code OutOfMemoryError} or a {@code StackOverflowError}, and the wheel
 * must stay usable. So a change first makes room, then takes effect in statements that call
 * nothing, and then tidies up. An error before or after that middle step leaves at worst an empty
 * chunk, an empty slot that is marked as occupied, or bounds that are too wide. Everything here
 * allows for those.
 */
@NullMarked
package io.timewheel.internal.wheel;

import org.jspecify.annotations.NullMarked;
