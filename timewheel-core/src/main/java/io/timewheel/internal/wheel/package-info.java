/**
 * The hierarchical wheel as a plain data structure: no clock, lock or thread.
 *
 * <p>A <em>deadline</em> is in the owner's units, and a <em>tick</em> is a whole number of those.
 *
 * <p>A wheel must stay usable after an {@code OutOfMemoryError}, so a change allocates before it
 * moves a node. An error in between leaves at worst an empty chunk, or an empty slot that is marked
 * as occupied. Everything here allows for those.
 */
@NullMarked
package io.timewheel.internal.wheel;

import org.jspecify.annotations.NullMarked;
