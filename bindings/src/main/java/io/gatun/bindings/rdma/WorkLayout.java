package io.gatun.bindings.rdma;

import io.gatun.bindings.generated.ibverbs.Ibverbs;
import io.gatun.bindings.generated.ibverbs.ibv_recv_wr;
import io.gatun.bindings.generated.ibverbs.ibv_send_wr;
import io.gatun.bindings.generated.ibverbs.ibv_sge;
import io.gatun.bindings.generated.ibverbs.ibv_wc;

/** Offsets and codes of the structures that pass through {@link DataPath}, as constants that the JIT folds. */
public final class WorkLayout {
    private WorkLayout() {}

    /** {@code ibv_recv_wr}, with whose fields {@code ibv_send_wr} also starts. */
    public static final class Request {
        public static final long BYTES = ibv_recv_wr.sizeof();
        public static final long ID = ibv_recv_wr.wr_id$offset();
        public static final long NEXT = ibv_recv_wr.next$offset();
        public static final long BUFFERS = ibv_recv_wr.sg_list$offset();
        public static final long BUFFER_COUNT = ibv_recv_wr.num_sge$offset();

        private Request() {}
    }

    /** The rest of {@code ibv_send_wr}. */
    public static final class Send {
        public static final long BYTES = ibv_send_wr.sizeof();
        public static final long OPCODE = ibv_send_wr.opcode$offset();
        public static final long FLAGS = ibv_send_wr.send_flags$offset();
        public static final long IMMEDIATE = ibv_send_wr.imm_data$offset();
        public static final long REMOTE_ADDRESS = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma.remote_addr$offset();
        public static final long REMOTE_KEY = ibv_send_wr.wr$offset() + ibv_send_wr.wr.rdma.rkey$offset();
        public static final long ATOMIC_ADDRESS = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic.remote_addr$offset();
        public static final long ATOMIC_OPERAND = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic.compare_add$offset();
        public static final long ATOMIC_SWAP = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic.swap$offset();
        public static final long ATOMIC_KEY = ibv_send_wr.wr$offset() + ibv_send_wr.wr.atomic.rkey$offset();

        public static final int SEND = Ibverbs.IBV_WR_SEND();
        public static final int SEND_WITH_IMMEDIATE = Ibverbs.IBV_WR_SEND_WITH_IMM();
        public static final int WRITE = Ibverbs.IBV_WR_RDMA_WRITE();
        public static final int WRITE_WITH_IMMEDIATE = Ibverbs.IBV_WR_RDMA_WRITE_WITH_IMM();
        public static final int READ = Ibverbs.IBV_WR_RDMA_READ();
        public static final int FETCH_ADD = Ibverbs.IBV_WR_ATOMIC_FETCH_AND_ADD();
        public static final int COMPARE_SWAP = Ibverbs.IBV_WR_ATOMIC_CMP_AND_SWP();

        public static final int FENCED = Ibverbs.IBV_SEND_FENCE();
        public static final int SIGNALLED = Ibverbs.IBV_SEND_SIGNALED();
        public static final int SOLICITED = Ibverbs.IBV_SEND_SOLICITED();
        public static final int INLINE = Ibverbs.IBV_SEND_INLINE();

        private Send() {}
    }

    /** {@code ibv_sge}. */
    public static final class Buffer {
        public static final long BYTES = ibv_sge.sizeof();
        public static final long ADDRESS = ibv_sge.addr$offset();
        public static final long LENGTH = ibv_sge.length$offset();
        public static final long KEY = ibv_sge.lkey$offset();

        private Buffer() {}
    }

    /** {@code ibv_wc}. */
    public static final class Completion {
        public static final long BYTES = ibv_wc.sizeof();
        public static final long ID = ibv_wc.wr_id$offset();
        public static final long STATUS = ibv_wc.status$offset();
        public static final long OPCODE = ibv_wc.opcode$offset();
        public static final long VENDOR_ERROR = ibv_wc.vendor_err$offset();
        public static final long LENGTH = ibv_wc.byte_len$offset();
        public static final long IMMEDIATE = ibv_wc.imm_data$offset();
        public static final long QUEUE_PAIR = ibv_wc.qp_num$offset();
        public static final long FLAGS = ibv_wc.wc_flags$offset();

        public static final int SEND = Ibverbs.IBV_WC_SEND();
        public static final int WRITE = Ibverbs.IBV_WC_RDMA_WRITE();
        public static final int READ = Ibverbs.IBV_WC_RDMA_READ();
        public static final int FETCH_ADD = Ibverbs.IBV_WC_FETCH_ADD();
        public static final int COMPARE_SWAP = Ibverbs.IBV_WC_COMP_SWAP();
        public static final int RECEIVE = Ibverbs.IBV_WC_RECV();

        public static final int HAS_IMMEDIATE = Ibverbs.IBV_WC_WITH_IMM();

        private Completion() {}
    }
}
