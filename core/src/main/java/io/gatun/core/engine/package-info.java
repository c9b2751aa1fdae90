/**
 * One rank's engine, in layers that each use only those below: docs/architecture.md has the diagram. "Owner only" means that
 * the calling thread must hold the engine's lock.
 */
package io.gatun.core.engine;
