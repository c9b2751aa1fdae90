/**
 * One rank's engine. Its parts share its lock and call each other without ceremony, so they share a package.
 *
 * <ul>
 *   <li>Running: {@code Engine}, {@code EngineLock}, {@code ServiceThread}, {@code Waiter}, {@code Operation} and {@code
 *       TaskOperation}.
 *   <li>Peers: {@code Peer}, {@code Connection} for frames in, {@code Outbox} for frames out, {@code Frames} for the layout.
 *   <li>Messages: {@code EngineChannel}, then {@code Shortcuts} or else {@code SendOperation} and {@code ReceiveOperation};
 *       {@code Context}, {@code Matcher} and {@code UnexpectedStore}.
 *   <li>One-sided access: {@code ExposedMemory}; at the origin {@code Target} and its lanes; at the owner {@code Space},
 *       {@code Visitor} and {@code RequestServer}; {@code AccessFrames} for the layout.
 *   <li>Loans and shared flags: {@code Loans}, {@code Lending}, {@code Borrowing} and {@code Region}.
 *   <li>Failures: {@code Casualties}, {@code Revocation}, {@code Retreat}, {@code Stranding}, {@code Ballot} and {@code
 *       Recovery}.
 *   <li>Inspection: {@code Inspector}, {@code Stall}, {@code Narrator} and {@code Traffic}.
 * </ul>
 *
 * "Owner only" means that the calling thread must hold the engine's lock.
 */
package io.gatun.core.engine;
