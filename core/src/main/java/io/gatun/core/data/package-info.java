/** Datatypes: how the elements of a message lie in memory. */
package io.gatun.core.data;
